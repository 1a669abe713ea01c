/** What `effect-grpo/compute` offers to users. `advantages.test.ts` has `groupAdvantages`. */
import { expect, it, vi } from "@effect/vitest"
import { Effect } from "effect"
import { Diagnostics, Kernels } from "effect-grpo/compute"
import { MockGpu } from "effect-grpo/testing"
import { currentDevice, tunings } from "../src/internal.ts"
import {
  error,
  flat,
  gradientError,
  inner,
  inRows,
  loraReference,
  matrix,
  onDevice,
  seeded,
  tolerance
} from "./support.ts"

const random = seeded(1)
const [x, w, a, b, dy] = [
  [5, 24],
  [16, 24],
  [3, 24],
  [16, 3],
  [5, 16]
].map((shape) => matrix(random, ...shape))
const sizes = { inFeatures: 24, outFeatures: 16, rank: 3, alpha: 6 }
const input = { ...sizes, x: flat(x), weight: flat(w), a: flat(a), b: flat(b), dy: flat(dy) }

onDevice({ tuning: tunings.gpu })((it) => {
  it.effect("LoRA goes forward and backward over typed arrays", () =>
    Effect.gen(function* () {
      const y = yield* Kernels.loraForward(input)
      const { da, db, dx } = yield* Kernels.loraBackward(input)
      const loss = (x, a, b) => inner(loraReference(x, w, a, b, 2), dy)

      expect(error(inRows(y, 16), loraReference(x, w, a, b, 2))).toBeLessThan(tolerance)
      expect(gradientError(inRows(dx, 24), (x) => loss(x, a, b), x)).toBeLessThan(tolerance)
      expect(gradientError(inRows(da, 24), (a) => loss(x, a, b), a)).toBeLessThan(tolerance)
      expect(gradientError(inRows(db, 3), (b) => loss(x, a, b), b)).toBeLessThan(tolerance)
    })
  )

  it.effect("arrays may be views into larger ones", () =>
    Effect.gen(function* () {
      const view = (name) => [name, Float32Array.of(9, ...input[name], 9).subarray(1, -1)]
      const views = { ...sizes, ...Object.fromEntries(["x", "weight", "a", "b", "dy"].map(view)) }
      expect(yield* Kernels.loraBackward(views)).toEqual(yield* Kernels.loraBackward(input))
    })
  )

  it.effect("no rows give no output, and gradients of zero", () =>
    Effect.gen(function* () {
      const none = new Float32Array()
      const empty = { ...input, x: none, dy: none }
      expect(yield* Kernels.loraForward(empty)).toEqual(none)
      expect(yield* Kernels.loraBackward(empty)).toEqual({
        dx: none,
        da: new Float32Array(72),
        db: new Float32Array(48)
      })
    })
  )

  it.effect("the self-test passes, and names a kernel whose answer is wrong", () =>
    Effect.gen(function* () {
      yield* Diagnostics.selfTest
      vi.spyOn(yield* currentDevice, "read").mockResolvedValueOnce(Float32Array.of(Number.NaN))
      expect(yield* Effect.flip(Diagnostics.selfTest)).toMatchObject({
        reason: "Internal",
        message: expect.stringContaining("The matmul kernel gave NaN")
      })
    })
  )
})

for (const [change, message] of [
  [{ rank: 0 }, "rank is 0, and must be a positive integer."],
  [{ inFeatures: 1.5 }, "inFeatures is 1.5, and must be a positive integer."],
  [{ outFeatures: -1 }, "outFeatures is -1, and must be a positive integer."],
  [{ alpha: Number.NaN }, "alpha is NaN, and must be finite."],
  [{ x: new Float32Array(25) }, "x has 25 values, which is not a whole number of rows of 24."],
  [{ weight: new Float32Array(24) }, "weight has 24 values, and must have 16 × 24."],
  [{ a: input.b }, "a has 48 values, and must have 3 × 24."],
  [{ b: input.a }, "b has 72 values, and must have 16 × 3."],
  [{ dy: input.x }, "dy has 120 values, and must have 5 × 16."]
] as const) {
  it.effect(`refuses: ${message}`, () =>
    Effect.gen(function* () {
      const failure = yield* Effect.flip(Kernels.loraBackward({ ...input, ...change }))
      expect(failure).toMatchObject({ _tag: "InputError", message })
    }).pipe(Effect.provide(MockGpu.layer()))
  )
}

it.effect("a mock device cannot compute, and says so", () =>
  Effect.gen(function* () {
    for (const use of [Kernels.loraForward(input), Kernels.groupAdvantages([[0, 1]]), Diagnostics.selfTest]) {
      expect(yield* Effect.flip(use)).toMatchObject({ _tag: "ComputeError", reason: "NoDevice" })
    }
  }).pipe(Effect.provide(MockGpu.layer()))
)
