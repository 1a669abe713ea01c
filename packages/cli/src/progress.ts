/** Progress as text: one line that is redrawn on a terminal, and plain lines elsewhere. */
import type { ProgressReporter, Work } from "@effect-grpo/core"
import { Clock, Effect } from "effect"

export interface Output {
  readonly isTTY?: boolean
  readonly columns?: number
  readonly write: (text: string) => unknown
}

export const clearLine = "\r\u001b[K"

const duration = (seconds: number): string => {
  const whole = Math.round(seconds)
  if (whole < 60) return `${whole}s`
  const [minutes, hours] = [Math.floor(whole / 60), Math.floor(whole / 3600)]
  return hours === 0 ? `${minutes}m ${whole % 60}s` : `${hours}h ${minutes % 60}m`
}

const describe = ({ label, total, unit }: Work, done: number, seconds: number, remark: string | undefined): string => {
  const [scale, name] = unit === "bytes" ? [1e6, "MB"] : [1, unit]
  const rate = done / scale / seconds
  const timed = done > 0 && seconds > 0
  return [
    `${label} ${Math.round(done / scale)}/${Math.round(total / scale)} ${name}`,
    remark,
    timed && `${rate >= 100 ? Math.round(rate) : rate.toPrecision(2)} ${name}/s`,
    done >= total ? `took ${duration(seconds)}` : timed && `${duration((seconds * (total - done)) / done)} left`
  ]
    .filter(Boolean)
    .join(" | ")
}

export const textProgress = (output: Output): ProgressReporter => ({
  track: Effect.fnUntraced(function* (work) {
    const started = yield* Clock.currentTimeMillis
    const interval = output.isTTY ? 100 : 2000
    let shownAt = started
    let unshown: string | undefined
    const show = (line: string): void => {
      output.write(output.isTTY ? clearLine + line.slice(0, (output.columns || 80) - 1) : `${line}\n`)
      unshown = undefined
    }

    if (output.isTTY) show(describe(work, 0, 0, undefined))
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        if (unshown !== undefined) show(unshown)
        if (output.isTTY) output.write("\n")
      })
    )
    return (done, remark) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        unshown = describe(work, done, (now - started) / 1000, remark)
        if (now - shownAt < interval) return
        shownAt = now
        show(unshown)
      })
  })
})
