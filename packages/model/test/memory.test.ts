import { expect, it, layer } from "@effect/vitest"
import { Effect, Result, Schema } from "effect"
import { Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { currentDevice, tunings } from "../../compute/src/internal.ts"
import { qwen35 } from "../src/architectures/qwen35.ts"
import { Config } from "../src/checkpoint/config.ts"
import { footprint, totalOf } from "../src/memory/footprint.ts"
import { planMemory } from "../src/memory/plan.ts"
import { admit } from "../src/sampler/admission.ts"
import { planBatch } from "../src/sampler/batch.ts"
import { PrefixCache } from "../src/sampler/PrefixCache.ts"
import { checkpoint, gpu, hybrid, load, nudge, randomTokens, wholeRow } from "./support.ts"

const GiB = 2 ** 30
const common = { vocab_size: 248_320, max_position_embeddings: 262_144, tie_word_embeddings: true, dtype: "bfloat16" }
const small = {
  ...common,
  hidden_size: 1024,
  intermediate_size: 3584,
  num_hidden_layers: 24,
  num_attention_heads: 8,
  num_key_value_heads: 2,
  linear_num_value_heads: 16
}
const large = {
  ...common,
  hidden_size: 2560,
  intermediate_size: 9216,
  num_hidden_layers: 32,
  num_attention_heads: 16,
  num_key_value_heads: 4
}

const sum = (values) => [...values].reduce((a, b) => a + b, 0)
const decoderOf = (config) => qwen35(Schema.decodeSync(Config)(config))
const footprintOf = (config, bindingBytes = 2 ** 30, microBatchRows = Infinity) => {
  const decoder = decoderOf(config)
  const shape = { r: 16, alpha: 16, targets: [], projections: decoder.manifest.projections }
  return footprint(decoder, shape, { limits: { bindingBytes }, tuning: tunings.gpu }, microBatchRows)
}
const planFor = (deviceBytes, options, bindingBytes?: number) => {
  const footprint = (microBatchRows) => footprintOf(large, bindingBytes, microBatchRows)
  return planMemory({ footprint, modelContext: 262_144, deviceBytes, software: false }, options)
}

it.each([
  ["0.8B", small, 320, 752_393_024, 6144, 18],
  ["4B", large, 426, 4_205_751_296, 16_384, 48]
])(
  "Qwen3.5-%s has its published tensors, parameters, cache and state",
  (_, config, tensors, parameters, cache, state) => {
    const { shapes, states, tables } = decoderOf(config).manifest
    expect(shapes.size).toBe(tensors)
    expect(sum([...shapes.values()].map((shape) => shape.reduce((a, b) => a * b)))).toBe(parameters)
    expect(sum(tables.values())).toBe(cache)
    expect(sum([...states].map(([name, cols]) => (name.endsWith(".state") ? 4 * cols : 0)))).toBe(state * 2 ** 20)
  }
)

it("logits for 32,768 tokens take one chunk, and the rest grows linearly", () => {
  const at = (tokens) => footprintOf(large).use({ tokens, sequences: 1, keptTokens: 0 })
  expect(at(32_768).logits).toBeLessThanOrEqual(2 ** 28)
  expect(totalOf(at(32_768)) - totalOf(at(16_384))).toBeCloseTo(2 * (totalOf(at(16_384)) - totalOf(at(8192))), 0)
})

it.each([
  [8 * GiB, {}, "OutOfMemory", /weights 7.8\d GiB.*there is 7.20 GiB.*smaller model/],
  [16 * GiB, { contextLength: 65_536 }, "OutOfMemory", /65536 tokens needs.*Lower contextLength.*at most \d+ tokens/],
  [16 * GiB, { completionLength: 65_536 }, "OutOfMemory", /Lower completionLength/],
  [24 * GiB, { contextLength: 8192, activationBytes: 20 * GiB }, "OutOfMemory", /Lower activationBytes/],
  [undefined, { memoryBytes: 8.8 * GiB }, "OutOfMemory", /Lower lora.r/],
  [80 * GiB, { contextLength: 40_000 }, "TooLarge", /bindings.*at most \d+ tokens/, 2 ** 27]
])("a device of %s bytes refuses %j, and names the setting", (bytes, options, reason, says, bindingBytes) => {
  const error = Result.getOrThrow(Result.flip(planFor(bytes, options, bindingBytes)))
  expect(error).toMatchObject({ reason })
  expect(`${error.message} ${error.remedy}`).toMatch(says)
})

it("the length that a refusal offers is the longest that fits", () => {
  const { remedy } = Result.getOrThrow(Result.flip(planFor(16 * GiB, { contextLength: 65_536 })))
  const offered = Number(/at most (\d+)/.exec(remedy)![1])
  expect([0, 1].map((more) => Result.isSuccess(planFor(16 * GiB, { contextLength: offered + more })))).toEqual([
    true,
    false
  ])
})

it("whatever is allowed stays within the memory, and has room for the longest sequence", () => {
  const random = seeded(1)
  const plans = Array.from({ length: 200 }, () => {
    const length = { [random.pick(["contextLength", "completionLength"])]: random.int(1, 20_000) }
    return planFor(undefined, { memoryBytes: random.int(9, 80) * GiB, sequences: random.int(1, 256), ...length })
  }).filter(Result.isSuccess)
  expect(plans.length).toBeGreaterThan(150)
  for (const { allowances, plan } of plans.map(({ success }) => success)) {
    const { activationBytes, banks, bankTokens, cachedSequences, contextLength, keptTokenBytes } = allowances
    const { tokenBytes, use } = footprintOf(large, undefined, allowances.batchRows)
    expect(bankTokens).toBeGreaterThanOrEqual(contextLength)
    expect(plan.totalBytes).toBeLessThanOrEqual(plan.availableBytes)
    // With the cache full or not, and with the longest sequence or a shorter one.
    for (const tokens of [contextLength, random.int(1, contextLength)]) {
      for (const cached of [banks * bankTokens, random.int(tokens, banks * bankTokens)]) {
        const keptTokens = Math.floor(activationBytes(cached, tokens) / keptTokenBytes)
        const unshared = totalOf(use({ tokens, sequences: cachedSequences, keptTokens }))
        expect(unshared + (cached - cachedSequences * tokens) * tokenBytes).toBeLessThanOrEqual(plan.availableBytes)
      }
    }
  }
})

// A group of eight, with 4,400 tokens in common and 937 of its own for each episode.
const [longest, distinct] = [5337, 11_896]

it.each([
  {},
  { completionLength: 1024 },
  { completionLength: longest },
  { contextLength: 8192 },
  { contextLength: 12_288 }
])("a card of 24 GiB runs a whole group together, with %j", (options) => {
  const { allowances } = Result.getOrThrow(planFor(24 * GiB, options))
  expect(allowances.cachedSequences).toBe(8)
  expect(allowances.bankTokens).toBeGreaterThanOrEqual(distinct)
})

it("a card of 80 GiB has room to record nine tenths of the group whole, although a sequence may grow far longer", () => {
  const { activationBytes, contextLength } = Result.getOrThrow(planFor(80 * GiB, {})).allowances
  expect(contextLength).toBeGreaterThan(10 * longest)
  expect(activationBytes(distinct, longest)).toBeGreaterThan(0.9 * distinct * footprintOf(large).cacheableTokenBytes)
})

it("the cache holds more tokens than one binding does", () => {
  const { allowances, plan } = Result.getOrThrow(planFor(80 * GiB, { sequences: 64, contextLength: 8192 }))
  expect(plan.sequences).toBe(64)
  expect(allowances.bankTokens).toBeLessThanOrEqual(footprintOf(large).mostTokens)
  expect(footprintOf(large).mostTokens).toBeLessThan(64 * 8192)
})

it("a prompt that a group shares is promised to it once", () => {
  const plan = { banks: 1, bankTokens: 30, cachedSequences: 8 }
  const cache = new PrefixCache({ decoder: decoderOf({ ...hybrid }), plan, device: { tuning: {} } } as never)
  const tokens = randomTokens(seeded(1), 20)
  const group = Array.from({ length: 8 }, (_, last) => ({
    tokens: [...tokens, last],
    adapter: cache,
    bank: 0,
    path: [],
    slots: []
  }))
  expect(admit(cache, plan, group, () => true)).toEqual(group)
})

it("sequences take turns within the cache's allowance, resume from their own states, and all finish", () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = seeded(seed)
    const plan = { banks: random.int(1, 3), bankTokens: random.int(24, 60), cachedSequences: random.int(1, 5) }
    const cache = new PrefixCache({ decoder: decoderOf({ ...hybrid }), plan, device: { tuning: {} } } as never)
    const open = new Set(
      Array.from({ length: 6 }, () => {
        const tokens = randomTokens(random, random.int(1, 12), 2)
        return {
          tokens,
          isPrompt: true,
          adapter: cache,
          bank: 0,
          path: [],
          slots: [],
          tip: undefined,
          anchors: [],
          end: random.int(13, 24)
        }
      })
    )
    const [tables, states] = [[[], [], []], []]
    for (let round = 0; open.size > 0; round++) {
      expect(round).toBeLessThan(2000)
      const waiting = [...open].filter(() => random.next() < 0.8)
      const admitted = admit(cache, plan, [...open], (sequence) => waiting.includes(sequence))
      for (const sequence of admitted) cache.advanceTip(sequence)
      const { branches, runs, tokens } = planBatch(cache, admitted, waiting, 5)
      const before = [...states]
      runs.forEach(({ first, from, rows, to }, at) => {
        const { bank, path } = branches[at]
        const table = tables[bank]
        path.slice(-rows).forEach((slot, row) => (table[slot] = tokens[first + row]))
        states[to] = [...(before[from] ?? []), ...tokens.slice(first, first + rows)]
        expect(runs.filter((other) => other.to === to || other.from === to)).toHaveLength(1)
        expect(states[to]).toEqual(path.map((slot) => table[slot]))
      })
      for (const { slots } of cache.banks) expect(slots.used).toBeLessThanOrEqual(plan.bankTokens)
      expect(cache.states.used).toBeLessThanOrEqual(3 * plan.cachedSequences)
      for (const sequence of admitted.filter((sequence) => cache.follow(sequence))) {
        expect(sequence.path.map(({ slot }) => tables[sequence.bank][slot])).toEqual(sequence.tokens)
        sequence.isPrompt = false
        sequence.tokens.push(...randomTokens(random, random.pick([1, 1, 1, 4]), 2))
        if (sequence.tokens.length <= sequence.end) continue
        cache.release(sequence)
        open.delete(sequence)
      }
    }
    expect([cache.isEmpty, cache.states.used]).toEqual([true, 0])
  }
})

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect("a model that cannot fit fails from its nested config alone", () =>
    Effect.gen(function* () {
      const files = { "config.json": JSON.stringify({ model_type: "qwen3_5", text_config: large }) }
      const plan = yield* Effect.provide(Model.plan({ memoryBytes: 24 * GiB }), MockModelFiles.layer(files))
      expect(plan.bytes.weights / (2 * 4_205_751_296)).toBeCloseTo(1, 2)
      expect(yield* Effect.flip(load({ memoryBytes: 4 * GiB }, files))).toMatchObject({ reason: "OutOfMemory" })
      expect(yield* Effect.flip(load({ contextLength: 2 ** 20 }, files))).toMatchObject({ _tag: "InputError" })
    })
  )

  it.effect("the buffers of a long row grow as planned", () =>
    Effect.gen(function* () {
      const files = checkpoint({ ...hybrid, max_position_embeddings: 4096 })
      const { pool } = yield* currentDevice
      for (const contextLength of [1024, 2048, 4096]) {
        const options = { contextLength, sequences: 1, activationBytes: 2 ** 22 }
        const { bytes } = yield* Effect.provide(Model.plan(options), MockModelFiles.layer(files))
        yield* Effect.gen(function* () {
          const { learner, policy } = yield* load(options, files)
          yield* nudge(learner)
          const row = wholeRow(randomTokens(seeded(1), contextLength - 1))
          const sequence = yield* policy.open({ seed: 0, step: 1, group: 0, episode: 0 })
          yield* sequence.append(row.tokens)
          yield* sequence.sample({ maxTokens: 1, stopTokens: [], temperature: 1 })
          yield* learner.gradient({ _tag: "Sft", rows: [row] })
        }).pipe(Effect.scoped)
        const planned = totalOf({ ...bytes, weights: 0, runtime: 0 })
        expect(Math.abs(planned / pool.peakBytes - 1)).toBeLessThan(0.15)
      }
    })
  )
})
