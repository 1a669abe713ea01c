/** Steps an hour with slow, long-tailed tools: ours without a lag and with two sizes of one, and TRL's. */
import type { DeviceInfo } from "@effect-grpo/core"
import { mean } from "@effect-grpo/core/internal"
import { Console, Effect, Number, type Scope } from "effect"
import { type ChildFailed, inChild } from "../children.ts"
import { checkpointFolder } from "../comparison.ts"
import { describeShape, shapeOf, type Size } from "../shapes.ts"
import { percent, printTable } from "../table.ts"
import type { Pace } from "./ours.ts"
import { formatSettings, type Settings, timeTrl } from "./trl.ts"
import { describeScript, longTailScripts, type Script, type StepJob } from "./workloads.ts"

const lags = [3, 4]
/** Of a step without a lag. */
const waitingShare = 0.75

/** How long the slowest episode waits for its tools, on average over the steps. */
const longestWait = (scripts: ReadonlyArray<Script>): number =>
  mean(scripts.map(({ delays }) => Math.max(...delays.map((own) => Number.sumAll(own)))))

export const longTail = Effect.fnUntraced(function* (
  device: DeviceInfo,
  size: Size,
  precision: StepJob["precision"],
  peer: Settings | undefined
): Effect.fn.Return<void, ChildFailed, Scope.Scope> {
  const shape = shapeOf("llama", size)
  const folder = yield* checkpointFolder(shape)
  const scriptsAt = (medianSeconds: number): ReturnType<typeof longTailScripts> =>
    longTailScripts(size, shape.vocab_size, medianSeconds)
  const pace = (medianSeconds: number, maxStaleness: number, steps: number): Effect.Effect<Pace, ChildFailed> =>
    Effect.tap(inChild("timeSteps", { ...scriptsAt(medianSeconds), folder, precision, maxStaleness, steps }), (own) =>
      Console.error(
        `long-tail, calls of ${medianSeconds.toFixed(2)} s, a lag of ${maxStaleness}: ${own.seconds.toFixed(2)} s a step, ${percent(own.idle / own.seconds)} idle`
      )
    )

  // Waiting scatters the episodes, whose smaller batches take the device longer. So the calls' time is fitted in turns.
  const cycle = scriptsAt(1).scripts
  let median = 0
  for (const steps of [1, 1, 2]) {
    const { idle, seconds } = yield* pace(median, 0, steps)
    const working = seconds - median * longestWait(cycle.slice(0, steps))
    median = ((seconds - idle) / (1 - waitingShare) - working) / longestWait(cycle)
  }

  const without = yield* pace(median, 0, cycle.length)
  const lagged = yield* Effect.forEach(lags, (lag) => pace(median, lag, 2 * cycle.length))
  const { scripts, warmUp } = scriptsAt(median)
  const trl = peer && (yield* timeTrl(device, { folder, warmUp, script: scripts[0]!, further: scripts.slice(1) }, peer))

  yield* Console.log(
    `### long-tail\n\n${describeShape(shape)}; ${describeScript(scripts[0]!)}. A call's time is log-normal, with a ` +
      `median of ${median.toFixed(2)} s and σ = 1. Figures are means over ${cycle.length} steps, which a lagged run ` +
      `takes twice, after those that fill its queue.\n`
  )
  if (trl) yield* Console.log(`${trl.versions}, with ${formatSettings(peer)}.\n`)
  const row = (name: string, { idle, seconds }: Partial<Pace> & Pick<Pace, "seconds">): Array<string> => [
    name,
    (3600 / seconds).toFixed(0),
    (without.seconds / seconds).toFixed(2),
    idle === undefined ? "" : percent(idle / seconds)
  ]
  yield* printTable(
    ["Trainer", "Steps an hour", "Against no lag", "Device idle"],
    [
      row("Ours, no lag", without),
      ...lags.map((lag, at) => row(`Ours, --max-staleness ${lag}`, lagged[at]!)),
      ...(trl ? [row("TRL", trl)] : [])
    ]
  )
}, Effect.scoped)
