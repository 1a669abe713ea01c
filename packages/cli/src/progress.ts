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

/** `pace` is units a second. */
const describe = (
  { label, total, unit }: Work,
  done: number,
  seconds: number,
  pace: number,
  remark?: string
): string => {
  const [scale, name] = unit !== "bytes" ? [1, unit] : total < 1e6 ? [1e3, "kB"] : [1e6, "MB"]
  const rate = pace / scale
  const timed = pace > 0 && Number.isFinite(pace)
  return [
    `${label} ${Math.round(done / scale)}/${Math.round(total / scale)} ${name}`,
    remark,
    timed && `${rate >= 10 ? Math.round(rate) : rate.toPrecision(2)} ${name}/s`,
    done >= total ? `took ${duration(seconds)}` : timed && `${duration((total - done) / pace)} left`
  ]
    .filter(Boolean)
    .join(" | ")
}

/** Is told each rise in what is done, and gives units a second, or 0 while there is no telling. */
const makePace = ({ concurrent, total, unit }: Work, started: number): ((done: number, now: number) => number) => {
  // A first step also compiles kernels, or stands for all that a resumed run had done. So the pace leaves it out.
  let from = concurrent || unit === "bytes" ? { done: concurrent?.doneBefore ?? 0, at: started } : undefined
  const firstBurst = concurrent ? Math.min(total, concurrent.doneBefore + concurrent.atOnce) : 0
  return (done, now) => {
    from ??= { done, at: now }
    return done < firstBurst ? 0 : (1000 * (done - from.done)) / (now - from.at)
  }
}

export const textProgress = (output: Output): ProgressReporter => ({
  track: Effect.fnUntraced(function* (work) {
    const started = yield* Clock.currentTimeMillis
    const interval = output.isTTY ? 100 : 2000
    let shownAt = started
    let latest = describe(work, 0, 0, 0)
    let shown = latest
    const paceAt = makePace(work, started)
    let pace = 0
    let latestDone = 0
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
        if (done > latestDone) pace = paceAt(done, now)
        latestDone = done
        latest = describe(work, done, (now - started) / 1000, pace, remark)
        if (now - shownAt < interval) return
        shownAt = now
        show(latest)
      })
  })
})
