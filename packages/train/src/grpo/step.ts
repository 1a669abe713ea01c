/** A GRPO step up to its gradient. It plays a new batch, or takes another iteration on the last one. */
import {
  type Gradient,
  type GradientOptions,
  type Group,
  Groups,
  type GrpoRow,
  Learner,
  type LossSettings,
  type Metrics,
  type TrainerError
} from "@effect-grpo/core"
import { defaultLoss, grpoRows, losses } from "@effect-grpo/core/internal"
import { Effect, Exit, Schema, Scope, Struct } from "effect"
import { isCompleted } from "../rollout/episode.ts"
import { type Prepared, timed } from "../run/loop.ts"
import { clipMetrics, countEndings, countTokens, episodeMetrics, logprobGap, prefixed } from "./metrics.ts"
import { makeDrawer } from "./rollouts.ts"
import { evaluationAfter } from "./heldOut.ts"
import type { Lookahead } from "./lookahead.ts"
import type { Resolved } from "./settings.ts"
import type { TaskSets } from "./taskSets.ts"

const Numbers = Schema.Array(Schema.Finite)

export const State = Schema.Struct({
  /** How many tasks the run has taken from its endless, shuffled order. */
  position: Schema.Int,
  numTokens: Schema.Int,
  /** The last batch, while it has iterations left. */
  batch: Schema.optionalKey(
    Schema.Struct({
      iterationsLeft: Schema.Int,
      rows: Schema.Array(
        Schema.Struct({ tokens: Numbers, mask: Numbers, advantage: Schema.Finite, sampled: Schema.optional(Numbers) })
      )
    })
  )
})
export type State = typeof State.Type

/** The last batch as `Groups` knows it. A resumed run has only its rows. */
interface Held {
  readonly groups: ReadonlyArray<Group>
  readonly advantages: ReadonlyArray<ReadonlyArray<number>>
  readonly scope: Scope.Closeable
}

type Prepare = (step: number, state: State) => Effect.Effect<Prepared<State>, TrainerError, Scope.Scope>

const lossOf = (settings: Resolved): LossSettings => ({
  ...Struct.pick(settings, Struct.keys(defaultLoss)),
  epsilonHigh: settings.epsilonHigh ?? settings.epsilon
})

export const makeStep = Effect.fnUntraced(function* (
  tasks: TaskSets,
  settings: Resolved,
  lookahead: Lookahead
): Effect.fn.Return<Prepare, never, Groups | Learner | Scope.Scope> {
  const { maskTruncatedCompletions, maxCompletionLength, scaleRewards, temperature } = settings
  const groups = yield* Groups
  const learner = yield* Learner
  const run = yield* Effect.scope
  const drawer = makeDrawer(tasks.training, settings)
  const loss = lossOf(settings)
  const optionsFor = (stale: boolean): GradientOptions => ({ loss, maskTruncatedCompletions, stale })
  let held: Held | undefined

  const progress = ({ numTokens, position }: State): Metrics => ({
    epoch: position / tasks.training.length,
    num_tokens: numTokens
  })

  /** `iterationsLeft` are those after this one. */
  const differentiate = Effect.fnUntraced(function* (
    step: number,
    { numTokens, position }: State,
    { iterationsLeft, rows }: { readonly iterationsLeft: number; readonly rows: ReadonlyArray<GrpoRow> },
    compute: Effect.Effect<Gradient, TrainerError, Scope.Scope>
  ) {
    const isLast = iterationsLeft === 0
    const scope = held?.scope
    if (isLast && scope) yield* Effect.addFinalizer(() => Scope.close(scope, Exit.void))
    // Only before a gradient: without one there is nothing to overlap, and the run may be about to stop.
    if (isLast && step < settings.maxSteps && evaluationAfter(step, tasks, settings) === undefined) {
      yield* lookahead.announce(step + 1, yield* drawer.plans(step + 1, position))
    }
    const [seconds, gradient] = yield* timed(compute)
    const { tokens } = gradient
    const normaliser = losses[loss.lossType].normaliser({ tokens, episodes: rows.length, maxCompletionLength })
    return {
      gradient: { ...gradient, normaliser },
      state: { position, numTokens, ...(!isLast && { batch: { iterationsLeft, rows } }) },
      metrics: {
        ...(loss.beta > 0 && { kl: gradient.kl / tokens }),
        ...(settings.numIterations > 1 && clipMetrics(rows, gradient, loss)),
        "time/gradient": seconds
      }
    }
  })

  const play: Prepare = Effect.fnUntraced(function* (step, before) {
    const scope = yield* Scope.fork(run)
    const drawing = drawer.draw(step, before.position).pipe(Scope.provide(scope), Effect.provideService(Groups, groups))
    const [seconds, { kept, played }] = yield* timed(drawing)
    const rewards = kept.map((group) => group.trajectories.map(({ reward }) => reward))
    const advantages = kept.length > 0 ? yield* learner.advantages(rewards, scaleRewards) : []
    const byGroup = new Map(kept.map(({ group }, at) => [group, advantages[at]!]))
    const trajectories = played.flatMap(({ group, trajectories }) =>
      trajectories.map((trajectory, episode) => ({
        ...trajectory,
        group,
        advantage: byGroup.get(group)?.[episode] ?? 0,
        ...(!byGroup.has(group) && { dropped: true })
      }))
    )
    const tokens = countTokens(trajectories.filter(isCompleted))
    const state = {
      position: before.position + played.length,
      numTokens: before.numTokens + tokens.prompt + tokens.sampled
    }
    const metrics = {
      ...progress(state),
      ...episodeMetrics(played, scaleRewards),
      ...prefixed("endings", countEndings(trajectories)),
      ...prefixed("tokens", tokens),
      ...(settings.dynamicSampling && { "groups/dropped": played.length - kept.length }),
      "time/play": seconds
    }
    const rows = grpoRows(kept, advantages, optionsFor(true))
    if (rows.length === 0) return yield* Effect.as(Scope.close(scope, Exit.void), { trajectories, metrics, state })

    held = { groups: kept, advantages, scope }
    const batch = { iterationsLeft: settings.numIterations - 1, rows }
    const learned = yield* differentiate(step, state, batch, groups.gradient(kept, advantages, optionsFor(false)))
    const gap = logprobGap(rows, learned.gradient)
    return { ...learned, trajectories, metrics: { ...metrics, ...learned.metrics, logprob_gap: gap } }
  })

  return Effect.fnUntraced(function* (step, state) {
    yield* lookahead.resume
    if (state.batch === undefined) return yield* play(step, state)
    const { iterationsLeft, rows } = state.batch
    const compute = held
      ? groups.gradient(held.groups, held.advantages, optionsFor(true))
      : learner.gradient({ _tag: "Grpo", rows, temperature, loss })
    const learned = yield* differentiate(step, state, { iterationsLeft: iterationsLeft - 1, rows }, compute)
    return { ...learned, trajectories: [], metrics: { ...progress(state), ...learned.metrics } }
  })
})
