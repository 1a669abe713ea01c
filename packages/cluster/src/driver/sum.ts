/** Adds the groups' gradients in their order, however they arrive, so that the sum is the same for any set of workers. */
import type { Gradient } from "@effect-grpo/core"
import { Effect, Latch } from "effect"
import type { Answer } from "../wire/jobs.ts"

export type Part = Omit<Answer<"Gradient">, "version">

export interface Sum extends Omit<Gradient, "handle"> {
  /** Undefined if all are 0. */
  readonly values: Float32Array | undefined
}

/** The most parts that the driver holds. The others wait on their workers. */
const window = 8

const floatsOf = (bytes: Uint8Array): Float32Array =>
  bytes.byteOffset % 4 === 0
    ? new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
    : new Float32Array(new Uint8Array(bytes).buffer)

const add = (sum: Sum, part: Part): Sum => {
  const more = part.values && floatsOf(part.values)
  const { values } = sum
  if (values && more) for (let at = 0; at < values.length; at++) values[at]! += more[at]!
  return {
    tokens: sum.tokens + part.tokens,
    loss: sum.loss + part.loss,
    entropy: sum.entropy + part.entropy,
    kl: sum.kl + part.kl,
    clipped: sum.clipped.concat(part.clipped),
    logprobs: sum.logprobs.concat(part.logprobs),
    values: values ?? more ?? undefined
  }
}

/** All of `compute` run at once. Each is given what waits until there is room for its part. */
export const sumInOrder = Effect.fnUntraced(function* <A, E>(
  items: ReadonlyArray<A>,
  compute: (item: A, room: Effect.Effect<void>) => Effect.Effect<Part, E>
): Effect.fn.Return<Sum, E> {
  const added = items.map(() => Latch.makeUnsafe())
  const after = (at: number): Effect.Effect<void> => added[at]?.await ?? Effect.void
  let sum: Sum = { tokens: 0, loss: 0, entropy: 0, kl: 0, clipped: [], logprobs: [], values: undefined }
  yield* Effect.forEach(
    items,
    Effect.fnUntraced(function* (item, at) {
      const part = yield* compute(item, after(at - window))
      yield* after(at - 1)
      sum = add(sum, part)
      yield* added[at]!.open
    }),
    { concurrency: "unbounded", discard: true }
  )
  return sum
})
