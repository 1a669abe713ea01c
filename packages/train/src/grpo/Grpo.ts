/**
 * Multi-turn GRPO with TRL's losses, advantages, optimiser and schedules. It departs from TRL in two ways: an episode
 * stops when the environment says `finished`, and a failed episode is left out of the loss's normaliser.
 */
import {
  type Chat,
  type Environment,
  Groups,
  type InputError,
  Learner,
  type Policy,
  type Reward,
  RunStore,
  Trainer
} from "@effect-grpo/core"
import { Context, Effect, Layer, Stream } from "effect"
import * as ChatAgent from "../rollout/ChatAgent.ts"
import * as LocalGroups from "../rollout/LocalGroups.ts"
import { streamWithDiagnostics } from "../run/diagnostics.ts"
import { modelDigests } from "../run/digests.ts"
import { type Step, trainingLoop } from "../run/loop.ts"
import { resolve } from "../run/settings.ts"
import { evaluateHeldOut } from "./heldOut.ts"
import { makeIdleMeter } from "./idle.ts"
import { furtherIteration } from "./iterations.ts"
import { makeLag, pinnedFiles } from "./lag.ts"
import { makeLookahead } from "./lookahead.ts"
import { makeRollouts } from "./rollouts.ts"
import { Settings as SettingsSchema } from "./settings.ts"
import { SavedState, type State } from "./state.ts"
import { grpoStep } from "./step.ts"
import { chooseTasks, digestOf, stepsFor } from "./taskSets.ts"
import { warnIfNotLearning } from "./warnings.ts"

/** TRL's names and defaults, in camel case. `docs/training.md` describes each. */
export type Settings = typeof SettingsSchema.Encoded

/**
 * Checks settings at once, and fills in their defaults. A Layer does so only after the Layers that it needs, such as
 * the model, are built.
 */
export const validate = (settings: Settings): Effect.Effect<typeof SettingsSchema.Type, InputError> =>
  resolve(SettingsSchema, settings)

/** What the model's memory must be planned for: with a lag, several steps play at once, each with its adapter. */
export const memoryNeeds = ({
  maxCompletionLength,
  maxStaleness,
  numGenerations,
  numIterations,
  tasksPerStep
}: typeof SettingsSchema.Type): Readonly<Record<"completionLength" | "pinnedAdapters" | "sequences", number>> => {
  const steps = Math.ceil((maxStaleness + 1) / numIterations)
  return {
    completionLength: maxCompletionLength,
    sequences: steps * tasksPerStep * numGenerations,
    pinnedAdapters: maxStaleness > 0 ? steps : 0
  }
}

const plan = Effect.fnUntraced(function* (given: typeof SettingsSchema.Type) {
  const groups = yield* Groups
  const learner = yield* Learner
  const tasks = yield* chooseTasks(groups, given)
  const run = {
    ...learner.info,
    method: "grpo",
    settings: { ...given, maxSteps: stepsFor(tasks, given) },
    chat: groups.chat,
    environment: groups.description,
    rewards: groups.rewards,
    data: digestOf(tasks),
    digests: yield* modelDigests(learner)
  } as const
  return { run, tasks }
})

const train = Effect.fnUntraced(function* (given: typeof SettingsSchema.Type) {
  const { run, tasks } = yield* plan(given)
  const { settings } = run
  if (settings.lossType === "cispo" && (settings.epsilonHigh ?? settings.epsilon) < 1) {
    yield* Effect.logWarning("cispo caps the ratio at epsilonHigh itself, so below 1 it caps every token. 5 is usual.")
  }
  const lookahead = yield* makeLookahead(settings.prefetchSessions ? (yield* Groups).prefetch : undefined)
  const player = yield* makeRollouts(tasks, settings, lookahead)
  const lag = settings.maxStaleness > 0 ? yield* makeLag(player, settings) : undefined
  const rollouts = lag?.rollouts ?? player
  const withIdleTime = yield* makeIdleMeter(settings)
  const takeStep = Effect.fnUntraced(function* (given: Step<State>) {
    yield* lookahead.resume
    const step = yield* Effect.flatMap(withIdleTime(given), lag?.begin ?? Effect.succeed)
    const { batch } = step.state
    return yield* batch ? furtherIteration(step, batch, rollouts, settings) : grpoStep(step, rollouts, settings)
  })
  const steps = trainingLoop({
    run,
    state: SavedState,
    stateFiles: pinnedFiles,
    initial: { position: 0, numTokens: 0 },
    usesReference: settings.beta > 0,
    step: takeStep,
    evaluate: (step) => evaluateHeldOut(step, tasks, settings)
  }).pipe(Stream.tap(() => lookahead.pause))
  return warnIfNotLearning(steps, settings)
}, Stream.unwrap)

/** The training loop alone, over any `Groups`. */
export const layerLoop = (settings: Settings = {}): Layer.Layer<Trainer, InputError, Groups | Learner | RunStore> =>
  Layer.effect(
    Trainer,
    Effect.gen(function* () {
      const resolved = yield* validate(settings)
      const services = Context.pick(Groups, Learner, RunStore)(yield* Effect.context<Groups | Learner | RunStore>())
      return {
        run: Effect.provideContext(
          Effect.map(plan(resolved), ({ run }) => run),
          services
        ),
        steps: Stream.provideContext(streamWithDiagnostics(train(resolved)), services)
      }
    })
  )

/** GRPO in this process, with the local model as the agent. */
export const layer = (
  settings: Settings = {}
): Layer.Layer<Trainer, InputError, Chat | Environment | Learner | Policy | Reward | RunStore> =>
  // Fresh, so that two trainers in one program each play their own environment with their own model.
  Layer.fresh(layerLoop(settings).pipe(Layer.provide(LocalGroups.layer), Layer.provide(ChatAgent.layer)))
