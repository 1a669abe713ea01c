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
  const [scale, name] = unit !== "bytes" ? [1, unit] : total < 1e6 ? [1e3, "kB"] : [1e6, "MB"]
  const rate = done / scale / seconds
  const timed = done > 0 && seconds > 0
  return [
    `${label} ${Math.round(done / scale)}/${Math.round(total / scale)} ${name}`,
    remark,
    timed && `${rate >= 10 ? Math.round(rate) : rate.toPrecision(2)} ${name}/s`,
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
    let latest = describe(work, 0, 0, undefined)
    let shown = latest
    const show = (line: string): void => {
      output.write(output.isTTY ? clearLine + line.slice(0, (output.columns || 80) - 1) : `${line}\n`)
      shown = line
    }

    // A first step can take minutes, so a log says what has begun. Bytes either arrive at once or report often.
    if (output.isTTY || work.unit !== "bytes") show(latest)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        // A log line may have wiped the line on a terminal.
        if (output.isTTY || latest !== shown) show(latest)
        if (output.isTTY) output.write("\n")
      })
    )
    return (done, remark) =>
      Effect.map(Clock.currentTimeMillis, (now) => {
        latest = describe(work, done, (now - started) / 1000, remark)
        if (now - shownAt < interval) return
        shownAt = now
        show(latest)
      })
  })
})
