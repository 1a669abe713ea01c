/** A `Learner` without a model: real advantages, made-up log-probabilities, and an adapter of one number. */
import {
  type Gradient,
  Learner,
  type LearnerInfo,
  type Objective,
  type Replication,
  type RewardScaling,
  type Update
} from "@effect-grpo/core"
import { defaultLoss, deviation, mean, rowLosses, sumTokens } from "@effect-grpo/core/internal"
import { Context, Effect, type Layer, Predicate } from "effect"
import { mockDevice } from "./device.ts"
import * as MockPolicy from "./MockPolicy.ts"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** What the learner pretends. */
export interface Options<E = never> extends Script<Learner["Service"] & Replication, E> {
  /** By default, the same as `MockPolicy` gives. */
  readonly logprob?: (token: number, temperature: number) => number
  /** The digest of its frozen weights, by which a cluster knows them. */
  readonly weights?: string
  /** Lets a step take a gradient for each group, as the real learner does. By default it takes one in all. */
  readonly addsGradients?: boolean
}

/** What the mock has been asked. */
export class History extends Context.Service<
  History,
  {
    readonly objectives: Array<Objective>
    readonly updates: Array<Update>
    /** For each reset of the optimiser, how many updates came before it. */
    readonly resets: Array<number>
  }
>()("effect-grpo/testing/MockLearner/History") {}

/** How the mock describes itself. */
export const info: LearnerInfo = {
  model: "mock",
  revision: null,
  lora: { r: 1, alpha: 1, targets: ["q_proj"], from: null },
  contextLength: 4096,
  device: mockDevice
}

const advantages = (
  rewards: ReadonlyArray<ReadonlyArray<number | null>>,
  scaling: RewardScaling
): Array<Array<number>> =>
  rewards.map((group) => {
    const scored = group.filter(Predicate.isNotNull)
    const compared = scaling === "batch" ? rewards.flat().filter(Predicate.isNotNull) : scored
    const scale = scaling === "none" ? 1 : deviation(compared) + 1e-4
    return group.map((reward) => (reward === null ? 0 : (reward - mean(scored)) / scale))
  })

/** The mock's log-probabilities never change, so it is its own reference. */
const lossesOf = (objective: Objective, logprobs: ReadonlyArray<ReadonlyArray<number>>): ReturnType<typeof rowLosses> =>
  objective._tag === "Grpo"
    ? rowLosses(
        objective.rows,
        objective.loss ?? defaultLoss,
        logprobs.map((reference) => ({ reference }))
      )
    : objective.rows.map(() => (_, logprob) => ({ loss: -logprob, derivative: -1 }))

const adapterFile = "adapter.json"

/** The adapter's one file, `adapter.json`, holds `{ updates, weight }`. */
export const layer = <E = never>({
  addsGradients = false,
  logprob = MockPolicy.logprob,
  weights = "mock",
  ...script
}: Options<E> = {}): Layer.Layer<Learner | History | Calls, E> =>
  scripted("Learner", script, (observe) => {
    const calls = History.of({ objectives: [], updates: [], resets: [] })
    const adapter = { updates: 0, weight: 0 }
    let version = 0
    const adapterFiles = Effect.sync(() => new Map([[adapterFile, new TextEncoder().encode(JSON.stringify(adapter))]]))

    const gradient = (objective: Objective): Effect.Effect<Gradient> =>
      Effect.sync(() => {
        calls.objectives.push(objective)
        const temperature = objective._tag === "Grpo" ? objective.temperature : 1
        const logprobs = objective.rows.map(({ tokens }) => tokens.map((token) => logprob(token, temperature)))
        const losses = lossesOf(objective, logprobs)
        const scored = objective.rows.flatMap(({ mask }, index) =>
          logprobs[index]!.flatMap((value, position) =>
            mask[position] === 1
              ? { index, position, logprob: value, entropy: -value, ...losses[index]!(position, value) }
              : []
          )
        )
        const sums = sumTokens(objective.rows, scored)
        return { ...sums, handle: sums.loss }
      })

    return Context.make(
      Learner,
      observe<Learner["Service"]>({
        info,
        advantages: (rewards, scaling) => Effect.succeed(advantages(rewards, scaling)),
        score: (tokens, temperature = 1) =>
          Effect.succeed(tokens.map((token, at) => (at === 0 ? 0 : logprob(token, temperature)))),
        gradient,
        apply: ({ loss }, update) =>
          Effect.sync(() => {
            calls.updates.push(update)
            const derivative = loss / update.normaliser
            if (Math.abs(derivative) < Infinity) {
              version++
              adapter.updates++
              adapter.weight -= update.learningRate * derivative
            }
            return { gradNorm: Math.abs(derivative) }
          }),
        resetOptimizer: Effect.sync(() => void calls.resets.push(calls.updates.length)),
        fixReference: Effect.void,
        state: adapterFiles,
        restore: (files) =>
          Effect.sync(() => {
            version++
            Object.assign(adapter, JSON.parse(new TextDecoder().decode(files.get(adapterFile))))
          }),
        adapterFiles,
        addsGradients,
        pin: () =>
          Effect.succeed({
            score: ({ mask, tokens }, { temperature }) =>
              Effect.succeed(tokens.map((token, at) => (mask[at] === 1 ? logprob(token, temperature) : 0)))
          }),
        replication: observe<Replication>({
          fingerprint: Effect.succeed({ weights }),
          version: Effect.sync(() => version),
          state: adapterFiles,
          exportGradient: ({ handle }) => Effect.succeed(Float32Array.of(handle as number)),
          importGradient: (values) => Effect.succeed(values?.[0] ?? 0)
        })
      })
    ).pipe(Context.add(History, calls))
  })
