import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { currentDevice, type Tensor } from "../../compute/src/internal.ts"
import { checkpoint, gpu, hybrid, largestDifference, load, nudge, randomTokens, tiny } from "./support.ts"

const temperature = 0.8
const common = randomTokens(seeded(1), 300)
/** Two share a whole prompt, one leaves it early, and one shares nothing. */
const prompts = [common, common, [...common.slice(0, 40), ...randomTokens(seeded(2), 30)], randomTokens(seeded(3), 9)]

const play = (policy, step = 1) =>
  Effect.forEach(
    prompts,
    Effect.fnUntraced(function* (prompt, episode) {
      const sequence = yield* policy.open({ seed: 5, step, group: 0, episode })
      const row = { tokens: [], mask: [], logprobs: [], advantage: episode - 1.5 }
      for (const given of [prompt, [3, 1, 4], [1, 5]]) {
        yield* sequence.append(given)
        const turn = yield* sequence.sample({ maxTokens: 6 + episode, stopTokens: [], temperature })
        row.tokens.push(...given, ...turn.tokens)
        row.mask.push(...given.map(() => 0), ...turn.tokens.map(() => 1))
        row.logprobs.push(...given.map(() => 0), ...turn.logprobs)
      }
      return row
    }, Effect.scoped),
    { concurrency: "unbounded" }
  )

const gradientOf = Effect.fnUntraced(function* (learner, rows, at = temperature) {
  const device = yield* currentDevice
  device.meter.reset()
  const { handle, ...gradient } = yield* learner.gradient({ _tag: "Grpo", rows, temperature: at })
  const values = yield* device.run(() => device.read(handle as Tensor))
  const { counts } = device.meter
  return {
    result: { ...gradient, values },
    computed: counts.get("forward") ?? 0,
    inPart: counts.get("gate and up") ?? 0
  }
}, Effect.scoped)

const trained = Effect.fnUntraced(function* (config, activationBytes) {
  const model = yield* load({ activationBytes }, checkpoint(config))
  yield* nudge(model.learner)
  return model
})

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each([tiny, hybrid])(
    "$model_type: all, part or none of an activation cache gives the same bits",
    (config) =>
      Effect.gen(function* () {
        const outcomes = []
        for (const bytes of [0, 2 ** 26, ...(config === tiny ? [0.36e6, 0.5e6] : [1e6, 1.55e6])]) {
          const { learner, policy } = yield* trained(config, bytes)
          const rows = yield* play(policy)
          outcomes.push(yield* gradientOf(learner, rows))
          expect(outcomes.at(-1).result.logprobs).toEqual(rows.map(({ logprobs }) => logprobs))
        }
        const [none, all, part, lean] = outcomes
        expect(Math.hypot(...none.result.values)).toBeGreaterThan(0)
        expect([all.result, part.result, lean.result]).toEqual([none.result, none.result, none.result])
        expect([all.computed, all.inPart]).toEqual([4 * prompts.length, 0])
        expect(lean.computed).toBe(all.computed)
        expect(lean.inPart).toBeGreaterThan(0)
        expect(part.computed).toBeGreaterThan(all.computed)
        expect(part.computed).toBeLessThan(none.computed / 2)
      })
  )

  it.effect("rows that were edited, or sampled before an update, are computed", () =>
    Effect.gen(function* () {
      const [reusing, plain] = [yield* trained(tiny, 2 ** 26), yield* trained(tiny, 0)]
      const rows = yield* play(reusing.policy)
      const edited = rows.map((row, at) => ({
        ...row,
        tokens: row.tokens.with(5 + 3 * at, (row.tokens[5 + 3 * at] + 1) % 40)
      }))
      expect((yield* gradientOf(reusing.learner, edited)).result).toEqual(
        (yield* gradientOf(plain.learner, edited)).result
      )
      for (const { learner } of [reusing, plain]) yield* nudge(learner)
      const stale = yield* gradientOf(reusing.learner, rows)
      expect(stale).toEqual(yield* gradientOf(plain.learner, rows))
      expect(largestDifference(stale.result.logprobs[0], rows[0].logprobs)).toBeGreaterThan(0.01)
    })
  )

  it.effect("a fault in what the sampler computed shows in the learner's log-probabilities", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* trained(tiny, 2 ** 26)
      const device = yield* currentDevice
      const dispatch = device.dispatch.bind(device)
      device.dispatch = (kernel, launch) =>
        dispatch(
          kernel,
          kernel.name.startsWith("lora project") ? { ...launch, params: { ...launch.params, scale: 0 } } : launch
        )
      const rows = yield* Effect.ensuring(
        play(policy),
        Effect.sync(() => delete device.dispatch)
      )
      const { result } = yield* gradientOf(learner, rows)
      for (const [at, { logprobs }] of rows.entries()) {
        expect(largestDifference(result.logprobs[at], logprobs)).toBeGreaterThan(1e-3)
      }
    })
  )

  it.effect("rows without an advantage are skipped, and still count in the step's statistics", () =>
    Effect.gen(function* () {
      const [reusing, plain] = [yield* trained(tiny, 2 ** 26), yield* trained(tiny, 0)]
      const rows = (yield* play(reusing.policy)).toReversed()
      const [one, none] = [1, 0].map((advantage) => rows.map((row, at) => ({ ...row, advantage: at ? 0 : advantage })))
      for (const [some, at, computed] of [
        [one, temperature, 4],
        [none, temperature, rows[0].tokens.length - 1],
        [none, 1, (yield* gradientOf(plain.learner, none)).computed]
      ]) {
        const [skipping, whole] = [
          yield* gradientOf(reusing.learner, some, at),
          yield* gradientOf(plain.learner, some, at)
        ]
        expect(skipping).toEqual({
          computed,
          inPart: 0,
          result: { ...whole.result, entropy: expect.closeTo(whole.result.entropy, 9) }
        })
      }
    })
  )

  it.effect("an evaluation records nothing", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* trained(tiny, 2 ** 26)
      expect((yield* gradientOf(learner, yield* play(policy, 0))).computed).toBeGreaterThan(common.length)
    })
  )

  it.effect("a step that made no update leaves the activation cache's room to the next", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* trained(tiny, 1.6e6)
      for (const step of [1, 2]) yield* play(policy, step)
      expect((yield* gradientOf(learner, yield* play(policy, 3))).computed).toBe(4 * prompts.length)
    })
  )
})
