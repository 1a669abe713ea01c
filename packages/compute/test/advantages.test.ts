import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { Kernels } from "effect-grpo/compute"
import { bothTunings, error, onDevice, range, seeded, sum, tolerance } from "./support.ts"

const scalings = ["group", "batch", "none"]

const scored = (rewards) => rewards.filter((reward) => reward !== null)
const mean = (values) => sum(values) / values.length
const deviation = (values, centre = mean(values)) =>
  Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1))

const reference = (groups, scaling) =>
  groups.map((group) => {
    const divisor = scaling === "none" ? 1 : deviation(scored(scaling === "batch" ? groups.flat() : group)) + 1e-4
    return group.map((reward) => (reward === null ? 0 : (reward - mean(scored(group))) / divisor))
  })

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    for (const scaling of scalings) {
      it.effect(`ragged groups with nulls, scaled by ${scaling}`, () =>
        Effect.gen(function* () {
          const random = seeded(1)
          const reward = () => (random.next() < 0.2 ? null : random.floats(1, 3)[0])
          const groups = range(60).map(() => range(random.int(0, 12)).map(reward))
          const advantages = yield* Kernels.groupAdvantages(groups, scaling)
          expect(error(advantages, reference(groups, scaling))).toBeLessThan(tolerance)
        })
      )

      it.effect(`a group with nothing to compare gets exactly 0, scaled by ${scaling}`, () =>
        Effect.gen(function* () {
          for (const groups of [[[0.1, 0.1, 0.1], [9, null], [null, null], []], [[5]], [[null]], []]) {
            expect(yield* Kernels.groupAdvantages(groups, scaling)).toEqual(groups.map((group) => group.map(() => 0)))
          }
        })
      )
    }

    it.effect("an excluded rollout does not shift its siblings' baseline", () =>
      Effect.gen(function* () {
        expect(yield* Kernels.groupAdvantages([[1, 0, null]], "none")).toEqual([[0.5, -0.5, 0]])
      })
    )

    it.effect("the default scales by the group, which makes a small difference a full-size advantage", () =>
      Effect.gen(function* () {
        const [[low, high]] = yield* Kernels.groupAdvantages([Float32Array.of(0.09, 0.12), [0, 100]])
        expect(low).toBeCloseTo(-0.704, 3)
        expect(high).toBeCloseTo(0.704, 3)
      })
    )

    it.effect("a large common offset does not swamp the differences", () =>
      Effect.gen(function* () {
        const groups = [[1e6, 1e6 + 1, 1e6 + 1], [-1e15, 1e15].map(Math.fround)]
        expect(error(yield* Kernels.groupAdvantages(groups), reference(groups, "group"))).toBeLessThan(tolerance)
      })
    )

    it.effect("a group gives the same bits in any batch", () =>
      Effect.gen(function* () {
        const groups = range(40).map((seed) => seeded(seed).floats(7))
        const whole = yield* Kernels.groupAdvantages(groups)
        expect(yield* Kernels.groupAdvantages([groups[29]])).toEqual([whole[29]])
      })
    )

    it.effect("a reward that is not a usable number is refused", () =>
      Effect.gen(function* () {
        for (const reward of [Number.NaN, Infinity, -1e16, undefined]) {
          const failure = yield* Effect.flip(
            Kernels.groupAdvantages([
              [0, 1],
              [1, reward]
            ])
          )
          expect(failure).toMatchObject({ _tag: "InputError", message: `A reward is ${reward}.` })
        }
      })
    )
  })
}
