/** `Learner` on the device. */
import { type Arena, groupAdvantagesOn } from "@effect-grpo/compute/internal"
import {
  type Gradient,
  type GrpoRow,
  InputError,
  type Learner,
  type LearnerError,
  type LearnerInfo,
  type Objective,
  type Replication,
  type TokenRow
} from "@effect-grpo/core"
import { sumTokens } from "@effect-grpo/core/internal"
import { Effect, type Scope } from "effect"
import { encodeAdapter } from "../adapter/peft.ts"
import { checkSampling, checkTokens, type Network } from "../Network.ts"
import { makeGradients } from "./gradients.ts"
import { logprobsOf, prepareObjective } from "./objective.ts"
import { makePin } from "./pin.ts"
import { prefixTree } from "./prefixTree.ts"
import { cachedScores } from "./cached.ts"
import { TrainingState } from "./TrainingState.ts"
import { scoreTree, trainTree } from "./treePass.ts"

const checkRow = ({
  advantage = 0,
  lagged,
  mask,
  sampled,
  tokens
}: TokenRow & Partial<GrpoRow>): Effect.Effect<void, InputError> =>
  [mask, sampled ?? mask, lagged ?? mask].every(({ length }) => length === tokens.length) &&
  !mask[0] &&
  mask.every((bit) => bit === 0 || bit === 1) &&
  Number.isFinite(advantage)
    ? Effect.void
    : Effect.fail(
        new InputError({
          message: "A training row has a bad mask or advantage, or too few sampled log-probabilities.",
          remedy: "Give a mask of 0s and 1s that is as long as the tokens and starts with 0, and a finite advantage."
        })
      )

/** `arena` lasts as long as the model. */
export const makeLearner = (
  network: Network,
  arena: Arena,
  info: LearnerInfo,
  fingerprint: Replication["fingerprint"]
): Learner["Service"] => {
  const { adapter, arithmetic, device, activationCache } = network
  const gradients = makeGradients(network)
  const state = new TrainingState(network, arena)

  const gradient = Effect.fn("Learner.gradient")(function* (
    objective: Objective
  ): Effect.fn.Return<Gradient, LearnerError, Scope.Scope> {
    if (objective._tag === "Grpo") yield* checkSampling(objective)
    for (const row of objective.rows) yield* Effect.andThen(checkTokens(network, row.tokens), checkRow(row))

    const values = yield* gradients.make()
    const scored = yield* device.run(async (scratch) => {
      const { idle, scoring, trained } = await prepareObjective(network, state.reference, objective)
      const checkFirst = trained.length === 0 && objective._tag === "Grpo" && !objective.unchecked
      const { known, unknown } = cachedScores(activationCache, idle, scoring.sampling, checkFirst)
      const learned = await trainTree(network, scratch, prefixTree(trained), scoring, values)
      return [...learned, ...known, ...(await scoreTree(network, prefixTree(unknown), scoring))]
    }, arithmetic.precision)
    return { ...sumTokens(objective.rows, scored), handle: values }
  })

  return {
    get info() {
      return { ...info, precision: arithmetic.precision }
    },
    gradient,
    advantages: (rewards, scaling) => groupAdvantagesOn(device, rewards, scaling),

    score: Effect.fn("Learner.score")(function* (tokens, temperature = 1) {
      yield* Effect.andThen(checkTokens(network, tokens), checkSampling({ temperature }))
      const row = { tokens, mask: tokens.map((_, at) => Math.min(at, 1)) }
      return (yield* device.run(() => logprobsOf(network, [row], { temperature }), arithmetic.precision))[0]!
    }),

    apply: Effect.fn("Learner.apply")(function* ({ handle }, update) {
      const values = yield* gradients.find(handle)
      if (!(update.normaliser > 0)) {
        return yield* new InputError({
          message: `The update's normaliser is ${update.normaliser}.`,
          remedy: "Divide the gradient by a number above 0, such as its count of tokens."
        })
      }
      return { gradNorm: yield* device.run((scratch) => state.apply(scratch, values, update)) }
    }),

    resetOptimizer: device.run(() => state.resetOptimizer()),
    fixReference: device.run(() => state.fixReference()),
    state: device.run(() => state.save(info, { withOptimizer: true })),
    restore: (files) => state.restore(files),
    adapterFiles: device.run(async () => encodeAdapter(network, await device.read(adapter.values), info)),
    addsGradients: true,
    pin: makePin(network),
    busySeconds: Effect.sync(() => device.meter.busySeconds),

    replication: {
      fingerprint,
      version: Effect.sync(() => state.version),
      state: device.run(() => state.save(info, { withOptimizer: false })),
      exportGradient: ({ handle }) =>
        Effect.flatMap(gradients.find(handle), (values) => device.run(() => device.read(values))),
      importGradient: gradients.make
    }
  }
}
