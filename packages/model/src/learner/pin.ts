/** Keeps an earlier adapter on the device, for the sampler to play one step with. */
import { type Learner, ModelFormatError } from "@effect-grpo/core"
import { Effect } from "effect"
import { decodeFactors } from "../adapter/factors.ts"
import { weightsFile } from "../adapter/peft.ts"
import { checkSampling, checkTokens, type Network } from "../Network.ts"
import { logprobsOf } from "./objective.ts"

export const makePin = (network: Network): NonNullable<Learner["Service"]["pin"]> =>
  Effect.fnUntraced(function* (step, files) {
    const { adapter, arithmetic, device, pinned } = network
    const values = yield* decodeFactors(adapter, files.get(weightsFile) ?? new Uint8Array())
    if (values === undefined) {
      return yield* new ModelFormatError({
        reason: "Malformed",
        message: `The adapter for step ${step} does not fit this model and its LoRA settings.`,
        remedy: "Pin the adapterFiles of a learner with the same model and LoRA settings."
      })
    }
    const owner = device.arena()
    const own = yield* Effect.acquireRelease(
      device.run((): Network => {
        const tensor = owner.upload(values, adapter.values.cols)
        return pinned.set(step, { ...network, lora: (name) => adapter.lora(name, tensor) }).get(step)!
      }),
      (own) => {
        if (pinned.get(step) === own) pinned.delete(step)
        // In the device's turn, since a round may be using it.
        return Effect.ignore(device.run(() => owner.release()))
      }
    )
    return {
      score: Effect.fn("Learner.score")(function* (row, sampling) {
        yield* Effect.andThen(checkTokens(own, row.tokens), checkSampling(sampling))
        return (yield* device.run(() => logprobsOf(own, [row], sampling), arithmetic.precision))[0]!
      })
    }
  })
