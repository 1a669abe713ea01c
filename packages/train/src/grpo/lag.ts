/**
 * With `maxStaleness` N above 0, step s is played by the adapter as it stood after step max(0, s − 1 − N), while the steps
 * before it train. The lag is fixed and nothing is dropped, so timing changes no result.
 */
import {
  type EnvironmentError,
  type Group,
  Groups,
  InputError,
  Learner,
  type PlayError,
  type TrainerError
} from "@effect-grpo/core"
import { Effect, Exit, Fiber, Option, Queue, Scope } from "effect"
import type { StateFiles } from "../run/checkpointing.ts"
import { type Step, withRecord } from "../run/loop.ts"
import type { Player, Rollout, Rollouts } from "./rollouts.ts"
import type { Resolved } from "./settings.ts"
import type { State } from "./state.ts"

export interface Lag {
  readonly rollouts: Rollouts
  /** Starts every step whose adapter now exists. The step that comes back records their adapters in its state. */
  readonly begin: (step: Step<State>) => Effect.Effect<Step<State>, TrainerError>
}

interface Playing {
  readonly fiber: Fiber.Fiber<Rollout, EnvironmentError | PlayError>
  /** Its gradient cannot start before the step is the next to train. */
  readonly ended: Queue.Queue<Group>
}

export const policyStepOf = (step: number, { maxStaleness }: Resolved): number => Math.max(0, step - 1 - maxStaleness)

/** A checkpoint holds the adapters of the steps that are under way, as `step-7.adapter_model.safetensors`. */
export const pinnedFiles: StateFiles<State> = {
  of: ({ pinned = new Map() }) =>
    new Map([...pinned].flatMap(([step, files]) => [...files].map(([name, bytes]) => [`step-${step}.${name}`, bytes]))),
  into: (state, files) => {
    const pinned = new Map<number, Map<string, Uint8Array>>()
    for (const [path, bytes] of files) {
      const [, step, name] = /^step-(\d+)\.(.*)/.exec(path)!
      pinned.set(Number(step), (pinned.get(Number(step)) ?? new Map()).set(name, bytes))
    }
    return { ...state, pinned }
  }
}

export const makeLag = Effect.fnUntraced(function* (
  player: Player,
  settings: Resolved
): Effect.fn.Return<Lag, InputError, Groups | Learner | Scope.Scope> {
  const { maxStaleness, maxSteps, numIterations } = settings
  const [{ pin }, learner, run] = [yield* Groups, yield* Learner, yield* Effect.scope]
  if (pin === undefined) {
    return yield* new InputError({
      message: `maxStaleness is ${maxStaleness}, but these Groups cannot play with an earlier adapter.`,
      remedy: "Leave it at 0, or give the Groups and the Learner a pin."
    })
  }
  const parent = Option.getOrUndefined(yield* Effect.option(Effect.currentParentSpan))
  const playing = new Map<number, Playing>()

  const start = Effect.fnUntraced(function* (step: number, files: ReadonlyMap<string, Uint8Array> | undefined) {
    const scope = yield* Scope.fork(run)
    if (files) yield* Scope.provide(pin(step, files), scope)
    const ended = yield* Queue.unbounded<Group>()
    const fiber = yield* player
      .playAhead(step, (group) => Effect.asVoid(Queue.offer(ended, group)))
      .pipe(
        Effect.ensuring(Scope.close(scope, Exit.void)),
        // Beside the steps' spans, since the work is not that of the step during which it runs.
        Effect.withSpan("Trainer.playAhead", { parent, root: parent === undefined, attributes: { step } }),
        Effect.forkIn(run)
      )
    playing.set(step, { fiber, ended })
  })

  const begin = Effect.fnUntraced(function* (step: Step<State>) {
    const pinned = new Map(step.state.pinned)
    const present = yield* Effect.cached(learner.adapterFiles)
    for (let next = step.number; next <= step.number + maxStaleness; next++) {
      if ((next - 1) % numIterations !== 0 || playing.has(next)) continue
      // No update comes before the first step has ended. A step past the last keeps its adapter, for a longer run.
      if (next > 1 && !pinned.has(next)) pinned.set(next, yield* present)
      if (next <= maxSteps) yield* start(next, pinned.get(next))
    }
    pinned.delete(step.number)
    return withRecord(step, (done) => Effect.succeed({ ...done, state: { ...done.state, pinned } }))
  })

  const forStep: Rollouts["forStep"] = (step, _, onGroup) =>
    Effect.suspend(() => {
      const { ended, fiber } = playing.get(step)!
      playing.delete(step)
      const rollout = Fiber.join(fiber)
      return onGroup ? Effect.raceFirst(rollout, Effect.forever(Effect.flatMap(Queue.take(ended), onGroup))) : rollout
    })

  return { begin, rollouts: { tasksPerEpoch: player.tasksPerEpoch, forStep, prefetch: () => Effect.void } }
})
