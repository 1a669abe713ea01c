import { expect, layer } from "@effect/vitest"
import { Array as Arr, Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import type { Policy } from "effect-grpo"
import { Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { currentDevice } from "../../compute/src/internal.ts"
import { checkpoint, gpu, hybrid, largestDifference, load, nudge, randomTokens, tiny } from "./support.ts"

const prompt = randomTokens(seeded(1), 21)
const result = [3, 1, 4]
const key = { seed: 1, step: 1, group: 0, episode: 0 }
const turn = { maxTokens: 5, stopTokens: [], temperature: 1 }

const start = (policy: Policy["Service"], tokens = prompt, episode = 0) =>
  Effect.tap(policy.open({ ...key, episode }), (sequence) => sequence.append(tokens))

type Plan = Partial<{ delay: number; episode: number; temperature: number; tokens: Array<number> }>

/** Two turns, with a tool's result between them. */
const play = Effect.fnUntraced(function* (
  policy: Policy["Service"],
  { delay = 0, episode = 0, temperature = 1, tokens = prompt }: Plan
) {
  const sequence = yield* start(policy, tokens, episode)
  const first = yield* sequence.sample({ ...turn, temperature })
  yield* Effect.sleep(delay)
  yield* sequence.append(result)
  const second = yield* sequence.sample({ ...turn, temperature })
  return {
    tokens: [...tokens, ...first.tokens, ...result, ...second.tokens],
    logprobs: [...tokens.map(() => 0), ...first.logprobs, ...result.map(() => 0), ...second.logprobs]
  }
}, Effect.scoped)

const together = { concurrency: "unbounded" } as const

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each([tiny, hybrid])(
    "$model_type: log-probabilities are the learner's, also when the prefill is in pieces and the cache grows",
    (config) =>
      Effect.gen(function* () {
        const { learner, policy } = yield* load({}, checkpoint(config))
        yield* nudge(learner)
        const plans = [
          { temperature: 1 },
          { temperature: 0.7, episode: 1 },
          { temperature: 1, tokens: [5] },
          { temperature: 0.7, tokens: [...prompt, ...randomTokens(seeded(2), 600)] }
        ]
        const played = yield* Effect.forEach(plans, (plan) => play(policy, plan), together)
        for (const [at, { logprobs, tokens }] of played.entries()) {
          const scores = yield* learner.score(tokens, plans[at]!.temperature)
          const sampled = (values: ReadonlyArray<number>) => values.filter((_, position) => logprobs[position] !== 0)
          expect(sampled(logprobs)).toHaveLength(10)
          expect(largestDifference(sampled(logprobs), sampled(scores))).toBeLessThan(1e-5)
        }
      })
  )

  it.effect.each([tiny, hybrid])(
    "$model_type: an episode depends on its key, and on neither its batch nor the timing",
    (config) =>
      Effect.gen(function* () {
        const { policy } = yield* load({}, checkpoint(config))
        const plans = Arr.makeBy(9, (episode) => ({ episode, tokens: prompt.slice(0, 21 - (episode % 3)) }))
        const alone = yield* Effect.forEach(plans, (plan) => play(policy, plan))
        expect(new Set(alone.map(({ tokens }) => String(tokens))).size).toBe(plans.length)
        const random = seeded(3)
        for (const longest of [0, 40]) {
          const delayed = plans.map((plan) => ({ ...plan, delay: random.int(0, longest) }))
          expect(yield* Effect.forEach(delayed, (plan) => play(policy, plan), together)).toEqual(alone)
        }
      })
  )

  it.effect.each([tiny, hybrid])("$model_type: what was cached before an update is not used after it", (config) =>
    Effect.gen(function* () {
      const warm = yield* load({}, checkpoint(config))
      const holder = yield* start(warm.policy)
      const earlier = yield* holder.sample(turn)
      const before = yield* play(warm.policy, {})
      yield* nudge(warm.learner)

      const cold = yield* load({}, checkpoint(config))
      yield* nudge(cold.learner)
      const after = yield* play(cold.policy, {})
      expect(after.logprobs).not.toEqual(before.logprobs)
      expect(yield* play(warm.policy, {})).toEqual(after)
      const fresh = yield* start(cold.policy, [...prompt, ...earlier.tokens])
      expect(yield* holder.sample(turn)).toEqual(yield* fresh.sample(turn))
    })
  )

  it.effect.each([tiny, hybrid])(
    "$model_type: episodes that do not fit together wait, and come out the same",
    (config) =>
      Effect.gen(function* () {
        const plans = Arr.makeBy(5, (episode) => ({
          episode,
          delay: 3 * episode,
          tokens: prompt.with(10, episode % 3)
        }))
        const roomy = yield* load({}, checkpoint(config))
        const expected = yield* Effect.forEach(plans, (plan) => play(roomy.policy, plan), together)

        const options = { contextLength: prompt.length + 13, sequences: 1, activationBytes: 0 }
        const { totalBytes } = yield* Effect.provide(Model.plan(options), MockModelFiles.layer(checkpoint(config)))
        const tight = yield* load({ ...options, sequences: 5, memoryBytes: totalBytes }, checkpoint(config))
        expect(yield* Effect.forEach(plans, (plan) => play(tight.policy, plan), together)).toEqual(expected)
      })
  )

  it.effect("a sequence waits for the memory of one that is between turns, but not for ever", () =>
    Effect.gen(function* () {
      const options = { contextLength: prompt.length + 10, sequences: 1, activationBytes: 0 }
      const { totalBytes } = yield* Effect.provide(Model.plan(options), MockModelFiles.layer(checkpoint()))
      const turns = Effect.fnUntraced(function* (policy: Policy["Service"], meanwhile: (fiber) => Effect.Effect<void>) {
        const older = yield* start(policy)
        const first = yield* older.sample(turn)
        const younger = yield* Effect.forkChild((yield* start(policy, prompt.toReversed())).sample(turn))
        yield* meanwhile(younger)
        return [first, yield* Fiber.join(younger), yield* older.sample(turn)]
      })
      const expected = yield* turns((yield* load()).policy, () => Effect.void)

      const { policy } = yield* load({ ...options, memoryBytes: totalBytes })
      const tick = Effect.andThen(TestClock.withLive(Effect.sleep(10)), TestClock.adjust("1 second"))
      const passTime = Effect.fnUntraced(function* (younger) {
        yield* Effect.replicateEffect(tick, 9)
        expect(younger.pollUnsafe()).toBeUndefined()
        yield* Effect.forkChild(Effect.forever(tick))
      })
      expect(yield* turns(policy, passTime)).toEqual(expected)
    }).pipe(Effect.scoped, Effect.provide(TestClock.layer()))
  )

  it.effect("a recurrent model computes what prompts share once, or twice if the second comes late", () =>
    Effect.gen(function* () {
      const { policy } = yield* load({}, checkpoint(hybrid))
      const { meter } = yield* currentDevice
      const prompts = [0, 1, 2, 2].map((token) => prompt.with(10, token))
      const computed = Effect.fnUntraced(function* (concurrency: number) {
        meter.reset()
        const sequences = yield* Effect.forEach(prompts, (tokens) => start(policy, tokens))
        yield* Effect.forEach(sequences, (sequence) => sequence.sample({ ...turn, maxTokens: 1 }), { concurrency })
        return meter.counts.get("sampler")
      }, Effect.scoped)
      // The first to ask may get a round to itself.
      expect(yield* computed(4)).toBeLessThanOrEqual(2 * 10 + 3 * 11)
      expect(yield* computed(1)).toBe(2 * 10 + 3 * 11)
    })
  )

  it.effect("no state crosses from a closed sequence into the one that takes its slots", () =>
    Effect.gen(function* () {
      const tokens = randomTokens(seeded(4), 67)
      const expected = yield* play((yield* load({}, checkpoint(hybrid))).policy, { tokens })
      const { policy } = yield* load({}, checkpoint(hybrid))
      yield* play(policy, { tokens: prompt.slice(0, 5) })
      expect(yield* play(policy, { tokens })).toEqual(expected)
    })
  )

  it.effect("the generation config's top-k, top-p and temperature are ignored", () =>
    Effect.gen(function* () {
      const draw = Effect.fnUntraced(function* (generationConfig: object) {
        const { policy } = yield* load(
          {},
          { ...checkpoint(), "generation_config.json": JSON.stringify(generationConfig) }
        )
        const once = (episode: number) =>
          Effect.flatMap(start(policy, prompt, episode), (sequence) => sequence.sample({ ...turn, maxTokens: 1 }))
        return yield* Effect.all(Arr.makeBy(100, once), together)
      })
      const drawn = yield* draw({ do_sample: true, top_k: 2, top_p: 0.5, temperature: 0.1 })
      expect(new Set(drawn.flatMap(({ tokens }) => tokens)).size).toBeGreaterThan(10)
      expect(drawn).toEqual(yield* draw({}))
    })
  )

  it.effect("a turn ends with a stop token, or is cut at the end of the context", () =>
    Effect.gen(function* () {
      const { policy } = yield* load({}, checkpoint({ ...tiny, max_position_embeddings: prompt.length + 3 }))
      const sequence = yield* start(policy)
      const cut = yield* sequence.sample(turn)
      expect(cut).toMatchObject({ tokens: { length: 3 }, stopped: false })
      expect(yield* sequence.sample(turn)).toEqual({ tokens: [], logprobs: [], stopped: false })
      const stopTokens = cut.tokens.slice(0, 1)
      const stopped = yield* (yield* start(policy)).sample({ ...turn, stopTokens })
      expect(stopped).toMatchObject({ tokens: stopTokens, stopped: true })
    })
  )

  it.effect("a long turn holds up no other, and leaves no trace when it is interrupted", () =>
    Effect.gen(function* () {
      const { policy } = yield* load()
      const expected = yield* play(policy, {})
      const sequence = yield* start(policy)
      const endless = yield* Effect.forkChild(sequence.sample({ ...turn, maxTokens: 1000, temperature: 2 }))
      expect(yield* play(policy, {})).toEqual(expected)
      expect(endless.pollUnsafe()).toBeUndefined()
      yield* Fiber.interrupt(endless)
      expect((yield* sequence.sample(turn)).tokens).toEqual(expected.tokens.slice(prompt.length, prompt.length + 5))
    })
  )

  it.effect("temperature 0 takes the likeliest token, a salt gives other draws, and until ends a turn", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* load()
      const draw = (options: object) =>
        Effect.scoped(Effect.flatMap(start(policy), (one) => one.sample({ ...turn, ...options })))
      const seen: Array<number> = []
      const [greedy, plain, salted, cut] = yield* Effect.all(
        [
          draw({ temperature: 0, maxTokens: 1 }),
          draw({}),
          draw({ salt: 7 }),
          draw({ until: (token) => seen.push(token) === 2 })
        ],
        together
      )
      const scores = yield* Effect.forEach(Arr.range(0, tiny.vocab_size - 1), (token) =>
        Effect.map(learner.score([...prompt, token]), (all) => all.at(-1))
      )
      expect(greedy.tokens).toEqual([scores.indexOf(Math.max(...scores))])
      expect(greedy.logprobs[0]).toBeCloseTo(Math.max(...scores), 3)
      expect(plain).toEqual(yield* draw({}))
      expect(salted.tokens).not.toEqual(plain.tokens)
      expect([cut.tokens, cut.stopped, seen]).toEqual([plain.tokens.slice(0, 2), true, plain.tokens.slice(0, 2)])
    })
  )

  it.effect("a sequence that is empty, closed or sampling is refused", () =>
    Effect.gen(function* () {
      const { policy } = yield* load()
      const busy = yield* start(policy)
      yield* Effect.forkChild(busy.sample({ ...turn, maxTokens: 1000 }), { startImmediately: true })
      const refusals = yield* Effect.all([
        Effect.flip(busy.sample(turn)),
        Effect.flip(busy.append(result)),
        Effect.flip((yield* policy.open(key)).sample(turn)),
        Effect.flip((yield* Effect.scoped(start(policy))).sample(turn)),
        Effect.flip((yield* start(policy)).sample({ ...turn, temperature: -1 }))
      ])
      expect(refusals.map(({ _tag }) => _tag)).toEqual(refusals.map(() => "InputError"))
    })
  )
})
