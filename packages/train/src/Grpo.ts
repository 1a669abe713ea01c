/**
 * Multi-turn GRPO with TRL's default loss, advantages, optimiser and schedule. It departs from TRL in two ways: an
 * episode stops when the environment says `finished`, and a failed episode is left out of the loss's normaliser.
 */
import {
  type Chat,
  type Environment,
  type GroupPlan,
  Groups,
  type InputError,
  Learner,
  type Policy,
  type Reward,
  RunStore,
  Trainer
} from "@effect-grpo/core"
import { Context, Effect, Layer, Schema, Stream, Struct } from "effect"
import * as ChatAgent from "./ChatAgent.ts"
import { isCompleted } from "./episode.ts"
import * as LocalGroups from "./LocalGroups.ts"
import { makeLookahead } from "./lookahead.ts"
import { timed, trainingLoop } from "./loop.ts"
import { countEndings, countTokens, episodeMetrics, logprobGap, prefixed } from "./metrics.ts"
import { shuffledEpochs } from "./order.ts"
import { atLeast, defaultEpochs, optimizerFields, playFields, resolve, withDefault } from "./settings.ts"
import { stopOnOutage } from "./outage.ts"
import { requireTasks } from "./tasks.ts"

const Settings = Schema.Struct({
  ...optimizerFields,
  ...playFields,
  /** Episodes in a group. */
  numGenerations: withDefault(atLeast(2), 8),
  /** Groups in a step. */
  tasksPerStep: withDefault(atLeast(1), 1),
  scaleRewards: withDefault(Schema.Literals(["group", "batch", "none"]), "group"),
  lossType: withDefault(Schema.Literal("dapo"), "dapo"),
  /** Training stops after so many steps in a row in which every episode failed. */
  maxFailedSteps: withDefault(atLeast(1), 3),
  /** The next step's sessions open while this one trains. It changes no result. */
  prefetchSessions: withDefault(Schema.Boolean, true)
})
export type Settings = typeof Settings.Encoded

/**
 * Checks settings at once, and fills in their defaults. A Layer does so only after the Layers that it needs, such as
 * the model, are built.
 */
export const validate = (settings: Settings): Effect.Effect<typeof Settings.Type, InputError> =>
  resolve(Settings, settings)

const train = Effect.fnUntraced(function* (settings: typeof Settings.Type) {
  const { numGenerations, scaleRewards, tasksPerStep } = settings
  const groups = yield* Groups
  const learner = yield* Learner
  const tasks = yield* requireTasks(groups.tasks)
  const tasksAt = shuffledEpochs(tasks, settings.seed)
  const maxSteps = settings.maxSteps ?? Math.ceil((defaultEpochs * tasks.length) / tasksPerStep)
  const playSettings = Struct.pick(settings, Struct.keys(playFields))
  const lookahead = yield* makeLookahead(settings.prefetchSessions ? groups.prefetch : undefined)
  let numTokens = 0

  const plansAt = (step: number): Effect.Effect<Array<GroupPlan>> =>
    Effect.map(tasksAt((step - 1) * tasksPerStep, tasksPerStep), (chosen) =>
      chosen.map((task, group) => ({ step, group, task, size: numGenerations, settings: playSettings }))
    )

  const prepare = Effect.fnUntraced(function* (step: number) {
    yield* lookahead.resume
    const [playTime, played] = yield* timed(groups.play(yield* plansAt(step)))

    const rewards = played.map((group) => group.trajectories.map((trajectory) => trajectory.reward))
    const advantages = yield* learner.advantages(rewards, scaleRewards)
    const trajectories = played.flatMap(({ group, trajectories }, at) =>
      trajectories.map((trajectory, episode) => ({ ...trajectory, group, advantage: advantages[at]![episode]! }))
    )
    const scored = trajectories.filter(isCompleted)
    const tokens = countTokens(scored)
    numTokens += tokens.prompt + tokens.sampled
    const metrics = {
      epoch: (step * tasksPerStep) / tasks.length,
      num_tokens: numTokens,
      ...episodeMetrics(played, scaleRewards),
      ...prefixed("endings", countEndings(trajectories)),
      ...prefixed("tokens", tokens),
      "time/play": playTime
    }
    if (scored.length === 0) return { trajectories, metrics }

    // Only before a gradient: without one there is nothing to overlap, and the run may be about to stop.
    if (step < maxSteps) yield* lookahead.announce(step + 1, yield* plansAt(step + 1))
    const [gradientTime, gradient] = yield* timed(groups.gradient(played, advantages))
    return {
      trajectories,
      gradient,
      metrics: { ...metrics, "time/gradient": gradientTime, logprob_gap: logprobGap(scored, gradient) }
    }
  })

  const run = {
    method: "grpo",
    settings: { ...settings, maxSteps },
    chat: groups.chat,
    environment: groups.description
  } as const
  const steps = Stream.tap(trainingLoop(run, prepare), () => lookahead.pause)
  return stopOnOutage(steps, settings.maxFailedSteps, maxSteps)
}, Stream.unwrap)

/** The training loop alone, over any `Groups`. */
export const layerLoop = (settings: Settings = {}): Layer.Layer<Trainer, InputError, Groups | Learner | RunStore> =>
  Layer.effect(
    Trainer,
    Effect.gen(function* () {
      const resolved = yield* resolve(Settings, settings)
      const services = Context.pick(Groups, Learner, RunStore)(yield* Effect.context<Groups | Learner | RunStore>())
      return { steps: Stream.provideContext(train(resolved), services) }
    })
  )

/** GRPO in this process, with the local model as the agent. */
export const layer = (
  settings: Settings = {}
): Layer.Layer<Trainer, InputError, Chat | Environment | Learner | Policy | Reward | RunStore> =>
  // Fresh, so that two trainers in one program each play their own environment with their own model.
  Layer.fresh(layerLoop(settings).pipe(Layer.provide(LocalGroups.layer), Layer.provide(ChatAgent.layer)))
