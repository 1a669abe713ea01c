/** Compares random checkpoints, with adapters that peft saved, with transformers and peft in f32. */
import { afterAll, beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Learner, Policy } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { currentDevice, type Tensor } from "../../packages/compute/src/internal.ts"
import { Adapter } from "../../packages/model/src/adapter/Adapter.ts"
import { readAdapter } from "../../packages/model/src/adapter/peft.ts"
import { chooseArchitecture } from "../../packages/model/src/architectures/choose.ts"
import { gpu, largestDifference, randomTokens, wholeRow } from "../../packages/model/test/support.ts"
import { besideExperts } from "./architectures.ts"
import { oracle } from "./oracle.ts"
import { seeded } from "./random.ts"

const vocabulary = 131

const random = seeded(1)
const some = (length: number) => randomTokens(random, length, vocabulary)

/** The pieces are given and trained by turns. */
const episode = (advantage: number, ...pieces: Array<Array<number>>) => ({
  advantage,
  tokens: pieces.flat(),
  mask: pieces.flatMap((piece, at) => piece.map(() => at % 2))
})
const [prompt, turn, result] = [some(70), some(9), some(50)]

/** Two turns with a tool's result between them, so that prefill, decode and prefill from a state all count. */
const play = Effect.fnUntraced(function* (start: ReadonlyArray<number>, episode: number) {
  const sequence = yield* (yield* Policy).open({ seed: 0, step: 0, group: 0, episode })
  const tokens: Array<number> = []
  const sampled = new Map<number, number>()
  for (const given of [start, result.slice(0, 1 + (episode % 5))]) {
    yield* sequence.append(given)
    tokens.push(...given)
    const sample = yield* sequence.sample({ maxTokens: 5, stopTokens: [], temperature: 1 })
    sample.logprobs.forEach((logprob, at) => sampled.set(tokens.length + at, logprob))
    tokens.push(...sample.tokens)
  }
  return { tokens, sampled }
}, Effect.scoped)

/** By name: a `config`, peft's `targets`, the `loader` class, how many `factors` that gives, and how it is saved. */
export const describeParity = (byName, lengths: ReadonlyArray<number>) => {
  const root = mkdtempSync(join(tmpdir(), "effect-grpo-"))
  afterAll(() => rmSync(root, { recursive: true }))
  const cases = Object.entries(byName).map(([name, rest], at) => ({
    name,
    model: join(root, `model-${at}`),
    adapter: join(root, `adapter-${at}`),
    ...rest
  }))

  const batches = Object.entries({
    ...Object.fromEntries(lengths.map((length) => [`${length} tokens`, [{ ...wholeRow(some(length)), advantage: 1 }]])),
    // Some forks are closer together than the convolution is wide, one row starts another, and one is long.
    "rows that fork": [
      episode(1, prompt, turn, result, some(6)),
      episode(-0.5, prompt, turn, result, some(70)),
      episode(-2, prompt, turn),
      episode(0.7, prompt, [turn[0]!, ...some(4)]),
      episode(0.4, prompt, [...turn.slice(0, 2), ...some(4)], some(500), some(8)),
      episode(0, prompt, some(3)),
      episode(1.5, [prompt[0]!, ...some(5)], some(7)),
      episode(-1, some(20), some(5))
    ]
  }).map(([label, rows]) => ({ label, rows }))
  const rows = batches.flatMap(({ rows }) => rows)

  const measure = Effect.fnUntraced(function* (folder: string) {
    const [device, learner] = [yield* currentDevice, yield* Learner]
    const { shape } = yield* readAdapter(folder, (yield* chooseArchitecture).manifest.projections)
    const places = yield* device.run((arena) => new Adapter(arena, shape))

    const gradients = yield* Effect.forEach(batches, ({ rows }) =>
      Effect.gen(function* () {
        const { handle, logprobs } = yield* learner.gradient({ _tag: "Grpo", rows, temperature: 1 })
        const values = yield* device.run(() => device.read(handle as Tensor))
        const factors = shape.projections.flatMap(({ name }) =>
          Object.entries(places.factors(places.values, name)).map(
            ([side, { cols, offset, rows }]) =>
              [`${name}.${side}`, values.subarray(offset / 4, offset / 4 + rows * cols)] as const
          )
        )
        return { logprobs, factors: Object.fromEntries(factors) }
      }).pipe(Effect.scoped)
    )
    const scores = yield* Effect.forEach(rows, ({ tokens }) => learner.score(tokens))
    const starts = [[7], ...rows.map(({ tokens }) => tokens)]
    return { gradients, scores, episodes: yield* Effect.forEach(starts, play, { concurrency: "unbounded" }) }
  })

  const ours: Record<string, Effect.Success<ReturnType<typeof measure>>> = {}
  let theirs: Record<
    string,
    { strayKeys: Array<string>; logprobs: Array<Array<number>>; gradients: Array<Record<string, Array<number>>> }
  >

  beforeAll(async () => {
    await oracle(
      "model_save.py",
      cases.map(({ adapter: folder, loader, targets, ...rest }) => ({
        ...rest,
        adapters: [
          {
            folder,
            loader,
            lora: {
              r: 5,
              lora_alpha: 7,
              target_modules: rest.config.model_type === "qwen3_moe" ? besideExperts : targets
            }
          }
        ]
      }))
    )
    const quantised = cases.filter(({ quantize, savedInNf4 }) => quantize ?? savedInNf4)
    if (quantised.length > 0) await oracle("model_quantize.py", quantised)
    const measureAll = Effect.gen(function* () {
      for (const { adapter, model, name, quantize } of cases) {
        ours[name] = yield* Effect.provide(
          measure(adapter),
          Layer.provideMerge(Model.layer({ adapter, quantize }), Hub.layer(model))
        )
      }
    })
    await Effect.runPromise(Effect.provide(measureAll, gpu))

    const requests = cases.map(({ adapter, loader, name, ...rest }) => {
      const model = (rest.quantize ?? rest.savedInNf4) ? `${rest.model}-dequantised` : rest.model
      const score = [...rows, ...ours[name]!.episodes].map(({ tokens }) => tokens)
      // Its decays are so fast that the chunked gradient is too noisy to be a reference.
      const tokenByToken = "asInitialised" in rest
      return [name, { model, adapter, loader, score, tokenByToken, batches: batches.map(({ rows }) => rows) }]
    })
    theirs = await oracle("model_gradients.py", Object.fromEntries(requests))
  })

  /** A first token has one key to attend to and no state to decay, so these factors have no say in what follows it. */
  const isIdleAtStart = (factor: string) => /\.(k_proj|in_proj_a)\./.test(factor)

  describe.each(cases)("$name", ({ factors, name }) => {
    it("the learner has transformers' log-probabilities", async ({ annotate }) => {
      const expected = theirs[name]!.logprobs.slice(0, rows.length)
      const scored = largestDifference(ours[name]!.scores.flat(), expected.flat())
      const trained = largestDifference(
        ours[name]!.gradients.flatMap(({ logprobs }) => logprobs.flat()),
        rows.flatMap(({ mask }, row) => mask.map((isTrained, at) => isTrained * expected[row]![at]!))
      )
      await annotate(JSON.stringify({ scored, trained }))
      expect(theirs[name]!.strayKeys).toEqual([])
      expect(scored).toBeLessThan(1e-3)
      expect(trained).toBeLessThan(1e-3)
    })

    it("the sampler has transformers' log-probabilities", async ({ annotate }) => {
      const { episodes } = ours[name]!
      const expected = theirs[name]!.logprobs.slice(rows.length)
      const logprobs = episodes.flatMap(({ sampled }) => [...sampled.values()])
      const sampled = largestDifference(
        logprobs,
        episodes.flatMap(({ sampled }, row) => [...sampled.keys()].map((at) => expected[row]![at]!))
      )
      await annotate(JSON.stringify({ sampled }))
      expect(logprobs).toHaveLength(10 * episodes.length)
      expect(sampled).toBeLessThan(1e-3)
    })

    it.for(batches)("every factor has PyTorch's gradient on $label", async (batch, { annotate }) => {
      const expected = theirs[name]!.gradients[batches.indexOf(batch)]!
      const found = ours[name]!.gradients[batches.indexOf(batch)]!.factors
      expect(Object.keys(found).sort()).toEqual(Object.keys(expected).sort())
      expect(Object.keys(found)).toHaveLength(factors)

      const norms = Object.values(expected).map((values) => Math.hypot(...values))
      const errors = Object.entries(expected).map(([factor, values], index) => {
        const distance = Math.hypot(...values.map((value, at) => value - found[factor]![at]!))
        // A gradient that is zero has no norm of its own, so it is held to the smallest that the other factors have.
        const isZero = batch.rows[0]!.tokens.length === 2 && isIdleAtStart(factor)
        const smallest = Math.min(...norms.filter((_, at) => !isIdleAtStart(Object.keys(expected)[at]!)))
        return { factor, error: distance / (isZero ? smallest : norms[index]!) }
      })
      await annotate(JSON.stringify(errors.toSorted((a, b) => b.error - a.error)[0]))
      expect(errors.filter(({ error }) => !(error < 1e-3))).toEqual([])
    })
  })
  return cases
}
