/** The gradients that a learner has handed out. Each is a tensor of the adapter's shape, and lasts as long as a scope. */
import type { Tensor } from "@effect-grpo/compute/internal"
import { type ComputeError, InputError } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import type { Network } from "../Network.ts"

export interface Gradients {
  /** Zeros, unless values are given. */
  readonly make: (values?: Float32Array) => Effect.Effect<Tensor, ComputeError | InputError, Scope.Scope>
  readonly find: (handle: unknown) => Effect.Effect<Tensor, InputError>
}

export const makeGradients = ({ adapter, device }: Network): Gradients => {
  const { cols, rows } = adapter.values
  const live = new Set<unknown>()
  return {
    make: Effect.fnUntraced(function* (values) {
      if (values !== undefined && values.length !== rows * cols) {
        return yield* new InputError({
          message: `The gradient has ${values.length} values, and this adapter's has ${rows * cols}.`,
          remedy: "Take it from a learner with the same model and LoRA settings."
        })
      }
      const owner = device.arena()
      const made = yield* Effect.acquireRelease(
        device.run(() => (values ? owner.upload(values, cols) : owner.zeros(rows, cols))),
        (made) =>
          Effect.sync(() => {
            live.delete(made)
            owner.release()
          })
      )
      live.add(made)
      return made
    }),
    find: (handle) =>
      live.has(handle)
        ? Effect.succeed(handle as Tensor)
        : Effect.fail(
            new InputError({
              message: "The gradient is not this learner's, or its scope has closed.",
              remedy: "Use a gradient within the scope that made it."
            })
          )
  }
}
