/** The precision in which a model computes. A run keeps the one that it began with, because its saved state names it. */
import { type Device, whyNotMixed } from "@effect-grpo/compute/internal"
import { type ComputeError, InputError, ModelFormatError, type Precision } from "@effect-grpo/core"
import { Effect } from "effect"

export interface Arithmetic {
  readonly precision: Precision
  /** Takes a saved state's precision, unless another was asked for by name. */
  readonly follow: (saved: Precision) => Effect.Effect<void, ModelFormatError>
}

export const checkPrecision = (
  device: Device,
  wanted: Precision | "auto" | undefined
): Effect.Effect<void, InputError> => {
  const obstacle = wanted === "mixed" ? whyNotMixed(device) : undefined
  return obstacle
    ? Effect.fail(
        new InputError({
          message: `The precision cannot be mixed: ${obstacle}.`,
          remedy: "Use --precision auto or f32."
        })
      )
    : Effect.void
}

export const makeArithmetic = Effect.fnUntraced(function* (
  device: Device,
  wanted: Precision | "auto" = "auto"
): Effect.fn.Return<Arithmetic, ComputeError> {
  const arithmetic = {
    precision: wanted === "auto" ? yield* device.fastestPrecision : wanted,
    follow: Effect.fnUntraced(function* (saved: Precision): Effect.fn.Return<void, ModelFormatError> {
      const isOverruled = wanted !== "auto" && wanted !== saved
      const obstacle = isOverruled ? `${wanted} was asked for` : saved === "mixed" && whyNotMixed(device)
      if (obstacle) {
        return yield* new ModelFormatError({
          reason: "Unsupported",
          message: `The run computes in ${saved} precision, and ${obstacle}.`,
          remedy: `${isOverruled ? "Leave --precision out" : "Use a device like the one it began on"}, or start a new run from its adapter.`
        })
      }
      arithmetic.precision = saved
    })
  }
  return arithmetic
})
