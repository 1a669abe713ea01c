/** Earlier adapters in the sampler, and the loss of what they sampled. */
import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import { Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { defaultLoss } from "../../core/src/losses.ts"
import { checkpoint, gpu, hybrid, largestDifference, load, nudge, randomTokens, tiny, wholeRow } from "./support.ts"

const prompt = randomTokens(seeded(1), 21)

/** Two turns of one prompt, with `between` in place of a tool. */
const play = Effect.fnUntraced(function* (policy, step, episode, between = Effect.void) {
  const sequence = yield* policy.open({ seed: 1, step, group: 0, episode })
  const turn = { maxTokens: 5, stopTokens: [], temperature: 1 }
  yield* sequence.append(prompt)
  const first = yield* sequence.sample(turn)
  yield* between
  const second = yield* sequence.sample(turn)
  return { tokens: [...first.tokens, ...second.tokens], logprobs: [...first.logprobs, ...second.logprobs] }
}, Effect.scoped)

const playGroup = (policy, step, between = () => Effect.void) =>
  Effect.forEach([0, 1, 2], (episode) => play(policy, step, episode, between(episode)), { concurrency: "unbounded" })

layer(gpu, { excludeTestServices: true })((it) => {
  for (const [name, options] of Object.entries({
    ample: { sequences: 9 },
    scarce: { sequences: 2, contextLength: 32 }
  })) {
    it.effect.each([tiny, hybrid])(
      `$model_type, with ${name} memory: steps that share a prompt each keep their adapter through updates`,
      (config) =>
        Effect.gen(function* () {
          const { learner, policy } = yield* load(options, checkpoint(config))
          const [expected, pins] = [[], []]
          for (const step of [1, 2, 3]) {
            expected.push(yield* playGroup(policy, step))
            pins.push(yield* learner.pin(step, yield* learner.adapterFiles))
            yield* nudge(learner)
          }
          const between = (episode) => (episode === 0 ? nudge(learner) : Effect.sleep(10 * episode))
          const steps = Effect.forEach([1, 2, 3], (step) => playGroup(policy, step, between), { concurrency: 3 })
          expect(yield* steps).toEqual(expected)

          for (const [at, pin] of pins.entries()) {
            const { logprobs, tokens } = expected[at][0]
            const row = wholeRow([...prompt, ...tokens])
            const pinned = yield* pin.score(row, { temperature: 1 })
            expect(largestDifference(pinned.slice(-10), logprobs)).toBeLessThan(1e-5)
            expect(largestDifference((yield* learner.score(row.tokens)).slice(-10), logprobs)).toBeGreaterThan(0.1)
          }
        })
    )
  }

  it.effect("the learner takes nothing from a pinned adapter's work, and a pin ends with its scope", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* load()
      const files = yield* learner.adapterFiles
      yield* nudge(learner)
      const stale = yield* Effect.scoped(Effect.andThen(learner.pin(1, files), play(policy, 1, 0)))
      const rows = [1, 0].map((advantage) => ({ ...wholeRow([...prompt, ...stale.tokens]), advantage }))
      const { logprobs } = yield* learner.gradient({ _tag: "Grpo", rows, temperature: 1 })
      const present = yield* learner.score(rows[0].tokens)
      for (const own of logprobs) expect(largestDifference(own, present)).toBeLessThan(1e-5)
      expect((yield* play(policy, 1, 0)).logprobs).not.toEqual(stale.logprobs)
    })
  )

  it.effect("a lagged token counts by its ratio, and not at all outside the bounds", () =>
    Effect.gen(function* () {
      const { learner } = yield* load()
      yield* nudge(learner)
      const present = yield* learner.score(prompt)
      const ratios = prompt.map((_, at) => [0.3, 0.6, 1, 4, 6][at % 5])
      const gradientOf = (rows, loss?) =>
        Effect.flatMap(
          learner.gradient({ _tag: "Grpo", rows, temperature: 1, loss }),
          learner.replication.exportGradient
        )
      const lagged = [
        { ...wholeRow(prompt), advantage: -2, lagged: present.map((own, at) => own - Math.log(ratios[at])) }
      ]
      const weighed = (kept) =>
        kept.map((ratio) => ({
          tokens: prompt,
          mask: ratios.map((own, at) => Number(at > 0 && own === ratio)),
          advantage: -2 * ratio
        }))
      for (const [importanceBounds, kept] of [
        [undefined, [0.6, 1, 4]],
        [
          [0.2, 2],
          [0.3, 0.6, 1]
        ]
      ]) {
        const own = yield* gradientOf(lagged, { ...defaultLoss, importanceBounds })
        const expected = yield* gradientOf(weighed(kept))
        expect(largestDifference(own, expected)).toBeLessThan(1e-5 * Math.max(...expected))
      }
    })
  )

  it.effect("another model's adapter is refused, and the plan counts those that are pinned", () =>
    Effect.gen(function* () {
      const files = yield* (yield* load({ lora: { r: 2 } })).learner.adapterFiles
      expect((yield* Effect.flip((yield* load()).learner.pin(4, files))).message).toContain("step 4 does not fit")
      const planned = (pinnedAdapters) =>
        Effect.provide(Model.plan({ pinnedAdapters }), MockModelFiles.layer(checkpoint()))
      expect((yield* planned(4)).bytes.adapter).toBe((9 / 5) * (yield* planned(0)).bytes.adapter)
    })
  )

  it.effect("a top-k of 1 is greedy, and a setting out of range is refused", () =>
    Effect.gen(function* () {
      const { policy } = yield* load()
      const draw = Effect.fnUntraced(function* (sampling) {
        const sequence = yield* policy.open({ seed: 1, step: 1, group: 0, episode: 0 })
        yield* sequence.append(prompt)
        return yield* sequence.sample({ maxTokens: 12, stopTokens: [], temperature: 1, ...sampling })
      })
      const greedy = yield* draw({ temperature: 0 })
      for (const sampling of [{ topK: 1 }, { topP: 1e-6 }, { minP: 1 }]) expect(yield* draw(sampling)).toEqual(greedy)
      expect(yield* draw({ topK: 0, topP: 1, minP: 0 })).toEqual(yield* draw({}))
      expect(yield* draw({})).not.toEqual(greedy)
      for (const sampling of [{ topK: 1.5 }, { topP: 0 }, { minP: 2 }])
        expect((yield* Effect.flip(draw(sampling))).message).toContain(Object.keys(sampling)[0])
    })
  )
})
