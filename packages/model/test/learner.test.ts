import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import { Gpu, type Learner, type Objective } from "effect-grpo"
import { MockModelFiles } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { currentDevice, logitChunkRows, type Tensor } from "../../compute/src/internal.ts"
import { Adapter } from "../src/adapter/Adapter.ts"
import { chooseArchitecture } from "../src/architectures/choose.ts"
import { loadWeights } from "../src/checkpoint/load.ts"
import { neededTensors, readStoredTensors } from "../src/checkpoint/tensors.ts"
import { makeLearner } from "../src/learner/learner.ts"
import { ActivationCache } from "../src/reuse/ActivationCache.ts"
import { checkpoint, gpu, hybrid, largestDifference, nudge, randomTokens, tiny, update, wholeRow } from "./support.ts"

/** A model whose adapter has no zero factor, and can be overwritten. */
const network = Effect.fnUntraced(function* (config = tiny) {
  const files = MockModelFiles.layer(checkpoint(config))
  const device = yield* currentDevice
  const arena = device.arena()
  const decoder = yield* Effect.provide(chooseArchitecture, files)
  const tensors = Effect.flatMap(readStoredTensors, (stored) => neededTensors(decoder.manifest, stored))
  yield* loadWeights(arena, decoder.manifest, yield* Effect.provide(tensors, files))
  const shape = { r: 3, alpha: 5, targets: [], projections: decoder.manifest.projections }
  const adapter = yield* device.run(() => new Adapter(arena, shape))
  const values = seeded(4).floats(adapter.values.rows * adapter.values.cols, 0.2)
  const write = (values: Float32Array) => device.run(() => device.write(adapter.values, values))
  yield* write(values)

  const lora = { ...shape, from: null }
  const info = { model: "tiny", revision: null, lora, contextLength: 0, device: (yield* Gpu).info }
  const holding = (keptTokens: number, batchRows = 512) => {
    const plan = { contextLength: 1024, batchRows, activationBytes: () => keptTokens, keptTokenBytes: 1 }
    const activationCache = new ActivationCache(device, decoder.manifest, plan)
    return makeLearner(
      { adapter, decoder, device, plan, activationCache, arithmetic: { precision: "f32" } },
      arena,
      info
    )
  }
  return { adapter, values, write, holding, meter: device.meter, learner: holding(4096) }
})

const gradientOf = Effect.fnUntraced(function* (learner: Learner["Service"], objective: Objective) {
  const device = yield* currentDevice
  const gradient = yield* learner.gradient(objective)
  return { ...gradient, values: yield* device.run(() => device.read(gradient.handle as Tensor)) }
})

const sum = (values: Iterable<number>) => [...values].reduce((a, b) => a + b, 0)

const expectSum = (whole: Float32Array, ...parts: Array<Float32Array>) => {
  const total = whole.map((_, at) => sum(parts.map((part) => part[at]!)))
  expect(largestDifference(whole, total)).toBeLessThan(1e-5 * Math.max(...whole.map(Math.abs)))
}

const random = seeded(3)
const prompt = randomTokens(random, 19)
const [turn, result] = [randomTokens(random, 4), randomTokens(random, 3)]

/** The pieces are given and sampled by turns. */
const episode = (advantage: number, ...pieces: Array<Array<number>>) => ({
  advantage,
  tokens: pieces.flat(),
  mask: pieces.flatMap((piece, at) => piece.map(() => at % 2))
})

/** They part in the prompt and in both turns. One repeats another, one starts another, and one has no advantage. */
const rows = [
  episode(1, prompt, turn, result, [1, 2, 3]),
  episode(-0.5, prompt, turn, result, [1, 5]),
  episode(0.25, prompt, turn, result, [1, 5]),
  episode(-2, prompt, turn),
  episode(0, prompt, [7, 7]),
  episode(0.7, prompt, [turn[0]!, 9], result, [4]),
  episode(1.5, [...prompt.slice(0, 5), 11], [6, 8])
]
const temperature = 0.7
const grpo = (some = rows): Objective => ({ _tag: "Grpo", rows: some, temperature })

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect("every factor's gradient matches finite differences", () =>
    Effect.gen(function* () {
      const { adapter, learner, values, write } = yield* network()
      const { values: gradient } = yield* gradientOf(learner, grpo())
      const unweighted = grpo(rows.map((row) => ({ ...row, advantage: 0 })))
      const lossAt = Effect.fnUntraced(function* (direction: Float32Array, distance: number) {
        yield* write(values.map((value, at) => value + distance * direction[at]!))
        const { logprobs } = yield* learner.gradient(unweighted)
        return -sum(rows.map(({ advantage }, at) => advantage * sum(logprobs[at]!)))
      }, Effect.scoped)

      for (const { name } of adapter.shape.projections) {
        for (const [side, factor] of Object.entries(adapter.factors(adapter.values, name))) {
          const [first, count] = [factor.offset / 4, factor.rows * factor.cols]
          const direction = new Float32Array(values.length)
          direction.set(seeded(first).floats(count, Math.sqrt(3 / count)), first)
          const derivative = ((yield* lossAt(direction, 0.01)) - (yield* lossAt(direction, -0.01))) / 0.02
          const claimed = sum(direction.map((part, at) => part * gradient[at]!))
          const norm = Math.hypot(...gradient.subarray(first, first + count))
          expect(Math.abs(derivative - claimed), `${name} ${side}`).toBeLessThan(2e-3 * norm)
        }
      }
    })
  )

  it.effect.each([tiny, hybrid])("$model_type: rows that share a start give what they give apart", (config) =>
    Effect.gen(function* () {
      const { learner } = yield* network(config)
      const shared = yield* gradientOf(learner, grpo())
      const apart = yield* Effect.forEach(rows, (row) => gradientOf(learner, grpo([row])))
      expectSum(shared.values, ...apart.map(({ values }) => values))
      expect(shared.tokens).toBe(sum(rows.flatMap(({ mask }) => mask)))
      expect(shared.entropy).toBeCloseTo(sum(apart.map(({ entropy }) => entropy)), 4)
      for (const [at, { mask, tokens }] of rows.entries()) {
        const scores = (yield* learner.score(tokens, temperature)).map((score, position) => score * mask[position]!)
        expect(largestDifference(shared.logprobs[at]!, scores)).toBeLessThan(1e-5)
      }
    })
  )

  it.effect.each([tiny, hybrid])("$model_type: recomputing each layer changes nothing", (config) =>
    Effect.gen(function* () {
      const { holding, learner } = yield* network(config)
      const one = grpo(rows.slice(0, 1))
      expect((yield* gradientOf(holding(1), one)).values).toEqual((yield* gradientOf(learner, one)).values)
      expectSum((yield* gradientOf(learner, grpo())).values, (yield* gradientOf(holding(1), grpo())).values)
    })
  )

  it.effect.each([tiny, hybrid])(
    "$model_type: micro-batches of any size compute each token once, to the same gradient",
    (config) =>
      Effect.gen(function* () {
        const { holding, learner, meter } = yield* network(config)
        const weighted = grpo(rows.filter(({ advantage }) => advantage !== 0))
        const prefixes = weighted.rows.flatMap(({ tokens }) =>
          tokens.slice(1).map((_, at) => String(tokens.slice(0, at + 1)))
        )
        const whole = yield* gradientOf(learner, weighted)
        for (const batchRows of [2, 7, 22]) {
          meter.reset()
          const pieces = yield* gradientOf(holding(10, batchRows), weighted)
          expectSum(whole.values, pieces.values)
          expect(pieces.logprobs).toEqual(whole.logprobs)
          expect([meter.counts.get("forward"), meter.counts.get("backward")]).toEqual(
            Array(2).fill(new Set(prefixes).size)
          )
        }
      })
  )

  it.effect("no state crosses from a short row into the row packed after it", () =>
    Effect.gen(function* () {
      const { learner } = yield* network(hybrid)
      const b = episode(1, [39, ...randomTokens(seeded(7), 32)], randomTokens(seeded(8), 34))
      const alone = yield* gradientOf(learner, grpo([b]))
      for (const a of [episode(2, [0, 1], [2, 3, 4]), episode(-1, [38, 38], [38, 38, 38])]) {
        const packed = yield* gradientOf(learner, grpo([a, b]))
        expect(packed.logprobs[1]).toEqual(alone.logprobs[0])
        expectSum(packed.values, alone.values, (yield* gradientOf(learner, grpo([a]))).values)
      }
    })
  )

  it.effect("the loss is a mean over the step's tokens, in one micro-batch or two", () =>
    Effect.gen(function* () {
      const { holding } = yield* network()
      const uneven = grpo([episode(-1, prompt, [1, 2]), episode(-3, randomTokens(seeded(5), 50), [1, 2, 3, 4, 5, 6])])
      const whole = yield* gradientOf(holding(100), uneven)
      const learner = holding(60, 60)
      const split = yield* gradientOf(learner, uneven)
      expect([whole, split].map(({ loss, tokens }) => loss / tokens)).toEqual([2.5, 2.5])
      expectSum(whole.values, split.values)
      const { gradNorm } = yield* learner.apply(split, { ...update, normaliser: split.tokens })
      expect(gradNorm / (Math.hypot(...whole.values) / 8)).toBeCloseTo(1, 5)
    })
  )

  it.effect("logits in chunks give what they give whole", () =>
    Effect.gen(function* () {
      const vocabulary = 2 ** 16
      const { learner } = yield* network({ ...tiny, vocab_size: vocabulary })
      const chunk = logitChunkRows(yield* currentDevice, vocabulary)
      const { mask, tokens } = wholeRow(randomTokens(seeded(6), chunk + 8, vocabulary))
      const over = (from: number, to: number) =>
        gradientOf(learner, {
          _tag: "Sft",
          rows: [{ tokens, mask: mask.map((bit, at) => (at >= from && at < to ? bit : 0)) }]
        })
      const [chunked, head, tail] = yield* Effect.all([over(0, Infinity), over(0, 100), over(100, Infinity)])
      expect(chunked.tokens).toBeGreaterThan(chunk)
      expectSum(chunked.values, head.values, tail.values)
      expect(chunked.logprobs[0]).toEqual(head.logprobs[0]!.map((logprob, at) => logprob + tail.logprobs[0]![at]!))
    })
  )

  it.effect("rows without a target or an advantage give a gradient of zero", () =>
    Effect.gen(function* () {
      const { learner } = yield* network()
      const gradient = yield* gradientOf(learner, grpo([episode(1), episode(1, prompt), episode(0, prompt, turn)]))
      expect(gradient).toMatchObject({ tokens: turn.length, loss: 0 })
      const before = yield* learner.score(prompt)
      expect(yield* learner.apply(gradient, update)).toEqual({ gradNorm: 0 })
      expect(yield* learner.score(prompt)).toEqual(before)
    })
  )

  it.effect("resetting the optimiser forgets its moments and its count of steps", () =>
    Effect.gen(function* () {
      const { learner, values, write } = yield* network()
      const step = write(values).pipe(Effect.andThen(nudge(learner)), Effect.andThen(learner.score(prompt)))
      const first = yield* step
      yield* nudge(learner)
      expect(yield* step).not.toEqual(first)
      yield* learner.resetOptimizer
      expect(yield* step).toEqual(first)
    })
  )

  it.effect("bad rows and stale gradients are refused", () =>
    Effect.gen(function* () {
      const { learner } = yield* network()
      const row = episode(1, [1], [2])
      const refusals = yield* Effect.all([
        Effect.flip(learner.score([1, tiny.vocab_size])),
        Effect.flip(learner.score([1, 2], 0)),
        Effect.flip(learner.gradient(grpo([{ ...row, mask: [1, 1] }]))),
        Effect.flip(learner.gradient(grpo([{ ...row, mask: [0] }]))),
        Effect.flip(learner.gradient(grpo([{ ...row, advantage: NaN }]))),
        Effect.flip(learner.apply(yield* Effect.scoped(learner.gradient(grpo([row]))), update)),
        Effect.flip(learner.apply(yield* learner.gradient(grpo([])), { ...update, normaliser: 0 }))
      ])
      expect(refusals.map(({ _tag }) => _tag)).toEqual(refusals.map(() => "InputError"))
    })
  )
})
