/** Adds the groups' gradients in their order, however they arrive, so that neither timing nor workers change the sum. */
import { Effect, Latch } from "effect"
import type { Gradient } from "./Learner.ts"

export interface GradientPart extends Omit<Gradient, "handle"> {
  /** Undefined if all are 0. */
  readonly values: Float32Array | undefined
}

/** The most parts that are given room at once. */
const window = 8

const add = (sum: GradientPart, part: GradientPart): GradientPart => {
  const [values, more] = [sum.values, part.values]
  if (values && more) for (let at = 0; at < values.length; at++) values[at]! += more[at]!
  return {
    tokens: sum.tokens + part.tokens,
    loss: sum.loss + part.loss,
    entropy: sum.entropy + part.entropy,
    kl: sum.kl + part.kl,
    clipped: sum.clipped.concat(part.clipped),
    logprobs: sum.logprobs.concat(part.logprobs),
    values: values ?? more
  }
}

/** All of `compute` run at once. Each is given what waits until there is room for its part. */
export const sumInOrder = Effect.fnUntraced(function* <A, E>(
  items: ReadonlyArray<A>,
  compute: (item: A, room: Effect.Effect<void>) => Effect.Effect<GradientPart, E>
): Effect.fn.Return<GradientPart, E> {
  const added = items.map(() => Latch.makeUnsafe())
  const after = (at: number): Effect.Effect<void> => added[at]?.await ?? Effect.void
  let sum: GradientPart = { tokens: 0, loss: 0, entropy: 0, kl: 0, clipped: [], logprobs: [], values: undefined }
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
