/** Finds TRL's fastest settings, one at a time, from steps with the workload's token counts on a short model. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Console, Duration, Effect, Result, type Scope } from "effect"
import type { ChildFailed } from "../children.ts"
import { checkpointFolder } from "../comparison.ts"
import { type Architecture, shapeOf, type Size } from "../shapes.ts"
import { formatSettings, type Settings, timeTrl } from "./trl.ts"
import { stepScripts } from "./workloads.ts"

/** A change must win by more than noise, since most of them cost memory, which is compared too. */
const margin = 0.97

/** Where a CPU lacks bf16 instructions, that trial would take many times as long as the rest. */
const patience = 2

export const chooseSettings = Effect.fnUntraced(function* (
  device: DeviceInfo,
  architecture: Architecture,
  size: Size
): Effect.fn.Return<Settings, ChildFailed, Scope.Scope> {
  const shape = shapeOf(architecture, size === "toy" ? "toy" : "trial")
  const scale = shapeOf(architecture, size).num_hidden_layers / shape.num_hidden_layers
  const job = { ...stepScripts("equal", size, shape.vocab_size), folder: yield* checkpointFolder(shape) }
  const say = (settings: Settings, outcome: string): Effect.Effect<void> =>
    Console.error(`TRL's trial, ${formatSettings(settings)}: ${outcome}`)
  const attempt = (settings: Settings) =>
    timeTrl(device, job, settings).pipe(
      Effect.tap((step) => say(settings, `${step.seconds.toFixed(2)} s, ${step.gradient.toFixed(2)} for the gradient`)),
      Effect.map((step) => ({ ...step, settings }))
    )

  const [firstTime, first] = yield* Effect.timed(attempt({ dtype: "f32", checkpointing: true, microBatch: 1 }))
  let best = first

  /** Judged by the part of the step that the change affects, which is less noisy than the whole. */
  const improves = Effect.fnUntraced(function* (change: Partial<Settings>, part: "seconds" | "gradient") {
    const settings = { ...best.settings, ...change }
    const outcome = yield* attempt(settings).pipe(Effect.timeout(Duration.times(firstTime, patience)), Effect.result)
    if (Result.isFailure(outcome)) {
      const { failure } = outcome
      yield* say(settings, failure._tag === "TimeoutError" ? "stopped, as far slower" : failure.message)
      return false
    }
    const tried = outcome.success
    if (tried[part] > margin * best[part]) return false
    // Only without checkpointing do activations grow with the depth.
    const needed = tried.startBytes + (settings.checkpointing ? 1 : scale) * (tried.peakBytes - tried.startBytes)
    if (needed > process.availableMemory()) {
      yield* say(settings, "faster, but the whole model might not fit in memory")
      return false
    }
    best = tried
    return true
  })

  yield* improves({ dtype: "bf16" }, "seconds")
  yield* improves({ checkpointing: false }, "gradient")
  for (const microBatch of [2, 4, 8]) if (!(yield* improves({ microBatch }, "gradient"))) break
  return best.settings
}, Effect.scoped)
