import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import type { Learner, Objective } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { defaultLoss } from "../../core/src/internal.ts"
import { gpu, load, nudge, randomTokens, update, wholeRow } from "./support.ts"

const tokens = randomTokens(seeded(5), 9)
const withKl = (advantage: number): Objective => ({
  _tag: "Grpo",
  temperature: 1,
  rows: [{ ...wholeRow(tokens), advantage }],
  loss: { ...defaultLoss, beta: 0.5 }
})
const step = (learner: Learner["Service"], advantage = 1) =>
  Effect.scoped(Effect.flatMap(learner.gradient(withKl(advantage)), (gradient) => learner.apply(gradient, update)))

const divergence = (reference: ReadonlyArray<number>, own: ReadonlyArray<number>) =>
  own.reduce((sum, logprob, at) => sum + Math.expm1(reference[at]! - logprob) - (reference[at]! - logprob), 0)

layer(gpu)((it) => {
  it.effect("KL is from the base model until a reference is fixed, and has a gradient without an advantage", () =>
    Effect.gen(function* () {
      const { learner } = yield* load()
      const base = yield* learner.score(tokens)
      yield* nudge(learner)
      const fixed = yield* learner.score(tokens)
      expect((yield* learner.gradient(withKl(0))).kl).toBeCloseTo(divergence(base, fixed), 5)
      yield* learner.fixReference
      expect((yield* learner.gradient(withKl(0))).kl).toBe(0)
      yield* nudge(learner)
      expect((yield* learner.gradient(withKl(0))).kl).toBeCloseTo(divergence(fixed, yield* learner.score(tokens)), 5)
      expect((yield* step(learner, 0)).gradNorm).toBeGreaterThan(0.01)
    })
  )

  it.effect("a restored learner takes the same next step, to the bit", () =>
    Effect.gen(function* () {
      const [{ learner: first }, { learner: second }] = [yield* load(), yield* load({ seed: 9 })]
      yield* Effect.all([nudge(first), first.fixReference, step(first)])
      yield* second.restore(yield* first.state)
      expect(yield* step(second)).toEqual(yield* step(first))
      expect(yield* second.state).toEqual(yield* first.state)
    })
  )

  it.effect("a state that is incomplete, or of another rank, is refused and changes nothing", () =>
    Effect.gen(function* () {
      const [{ learner }, { learner: other }] = [yield* load(), yield* load({ lora: { r: 4 } })]
      const fresh = yield* learner.state
      yield* nudge(learner)
      const partial = new Map([...(yield* learner.state)].filter(([name]) => name !== "exp_avg_sq.safetensors"))
      yield* learner.restore(fresh)
      expect((yield* Effect.flip(learner.restore(partial))).message).toContain("exp_avg_sq.safetensors is missing")
      expect((yield* Effect.flip(learner.restore(yield* other.state)))._tag).toBe("ModelFormatError")
      expect(yield* learner.state).toEqual(fresh)
    })
  )

  it.effect.each([1e25, 1e39])("an advantage of %d overflows, and neither adapter nor optimiser changes", (advantage) =>
    Effect.gen(function* () {
      const { learner } = yield* load()
      yield* nudge(learner)
      const before = yield* learner.state
      expect(Number.isFinite((yield* step(learner, advantage)).gradNorm)).toBe(false)
      expect(yield* learner.state).toEqual(before)
      expect((yield* step(learner)).gradNorm).toBeLessThan(1e3)
    })
  )
})
