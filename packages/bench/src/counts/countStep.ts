/** What the notebook's step at Qwen3.5-4B's size asks of a card. */
import { currentDevice } from "@effect-grpo/compute/internal"
import { Gpu, type GrpoRow, Learner, type LearnerError, ModelFiles, Policy, type Precision } from "@effect-grpo/core"
import { Model } from "@effect-grpo/model"
import { encodeHeader, tensorShapes } from "@effect-grpo/model/internal"
import { Effect, Layer, Number, Option } from "effect"
import { expertShape, loraRank, type Shape, shape4b } from "../shapes.ts"
import { script4b } from "../step/workloads.ts"
import { countingGpu, type Counts } from "./countingGpu.ts"

export interface Counted extends Counts {
  readonly milliseconds: number
}

export interface CountedStep {
  /** Those in which no sequence had more than one token to compute. */
  readonly rounds: ReadonlyArray<Counted & { readonly rows: number }>
  readonly gradient: Counted
  /** That the gradient took through the model, by pass. */
  readonly positions: Readonly<Record<string, number>>
  readonly peakBytes: number
}

export const countedModels = {
  dense: { shape: shape4b, quantize: "none" },
  quantised: { shape: shape4b, quantize: "nf4" },
  experts: { shape: expertShape, quantize: "none" }
} as const
export type CountedModel = keyof typeof countedModels

/** A real header over zeros. */
const zeroWeights = (config: Shape): Layer.Layer<ModelFiles> =>
  Layer.sync(ModelFiles, () => {
    const tensors = Array.from(tensorShapes(config), ([name, shape]) => ({
      name,
      shape,
      dtype: "BF16",
      length: 2 * Number.multiplyAll(shape)
    }))
    const starts: Readonly<Record<string, Uint8Array>> = {
      "config.json": Buffer.from(JSON.stringify(config)),
      "model.safetensors": encodeHeader(tensors)
    }
    const zeros = new Uint8Array(2 ** 28)
    const open: ModelFiles["Service"]["open"] = (location) =>
      Effect.succeed(
        Option.map(Option.fromUndefinedOr(starts[location]), (start) => ({
          location,
          size: start.length + (location === "config.json" ? 0 : Number.sumAll(tensors.map(({ length }) => length))),
          read: (offset, length) =>
            Effect.succeed(offset < start.length ? start.subarray(offset, offset + length) : zeros.subarray(0, length))
        }))
      )
    return { id: "zeros", revision: null, open }
  })

const play = (step: number, vocabulary: number): Effect.Effect<ReadonlyArray<GrpoRow>, LearnerError, Policy> =>
  Effect.forEach(
    script4b.prompts,
    Effect.fnUntraced(function* (prompt, episode) {
      const sequence = yield* (yield* Policy).open({ seed: 0, step, group: 0, episode })
      const [tokens, mask]: [Array<number>, Array<number>] = [[], []]
      for (let turn = 0; turn < script4b.turns; turn++) {
        const given = (turn === 0 ? prompt : script4b.result).map((token) => token % vocabulary)
        yield* sequence.append(given)
        const drawn = yield* sequence.sample({ maxTokens: script4b.sampled, stopTokens: [], temperature: 1 })
        tokens.push(...given, ...drawn.tokens)
        mask.push(...given.map(() => 0), ...drawn.tokens.map(() => 1))
      }
      return { tokens, mask, advantage: episode % 2 ? 1 : -1 }
    }, Effect.scoped),
    { concurrency: "unbounded" }
  )

const update = {
  normaliser: 1,
  learningRate: 1e-5,
  maxGradNorm: 1,
  beta1: 0.9,
  beta2: 0.999,
  epsilon: 1e-8,
  weightDecay: 0
}

/** The first steps allocate, and make the bind groups that later ones find. */
const warmUpSteps = 3

export const countStep = (
  memoryBytes: number,
  precision: Precision,
  name: CountedModel = "dense"
): Effect.Effect<CountedStep, LearnerError | Model.LoadError> => {
  const { quantize, shape } = countedModels[name]
  const counting = countingGpu()
  let since = performance.now()
  const take = (): Counted => {
    const milliseconds = performance.now() - since
    since += milliseconds
    return { ...counting.take(), milliseconds }
  }
  const step = Effect.fnUntraced(function* (number: number) {
    const [{ meter }, learner] = [yield* currentDevice, yield* Learner]
    const rounds: Array<CountedStep["rounds"][number]> = []
    counting.onReadback = () => {
      const round = { ...take(), rows: meter.counts.get("sampler") ?? 0 }
      if (round.rows > 0 && round.rows <= script4b.prompts.length) rounds.push(round)
      meter.reset()
    }
    const rows = yield* play(number, shape.vocab_size)
    counting.onReadback = () => {}
    take()
    const sum = yield* learner.gradient({ _tag: "Grpo", rows, temperature: 1 })
    const [gradient, positions] = [take(), Object.fromEntries(meter.counts)]
    yield* learner.apply(sum, update)
    return { rounds, gradient, positions, peakBytes: counting.peakBytes() }
  }, Effect.scoped)
  const model = Model.layer({ lora: { r: loraRank }, memoryBytes, precision, quantize })
  return Effect.gen(function* () {
    for (let number = 1; number <= warmUpSteps; number++) yield* step(number)
    return yield* step(warmUpSteps + 1)
  }).pipe(Effect.provide(Layer.provideMerge(model, Layer.merge(zeroWeights(shape), Layer.succeed(Gpu, counting.gpu)))))
}
