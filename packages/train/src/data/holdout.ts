import { InputError } from "@effect-grpo/core"
import { Effect, Random } from "effect"

/** Sets aside a count or, below 1, a share of the items, chosen by the seed. Both parts keep their order. */
export const holdOut = Effect.fnUntraced(function* <A>(
  items: ReadonlyArray<A>,
  noun: "tasks" | "rows",
  amount: number,
  seed: number
): Effect.fn.Return<Readonly<Record<"training" | "heldOut", ReadonlyArray<A>>>, InputError> {
  const count = Math.max(1, Math.round(amount < 1 ? amount * items.length : amount))
  if (count >= items.length) {
    return yield* new InputError({
      message: `Holding out ${count} of ${items.length} ${noun} leaves none to train on.`,
      remedy: `Lower evalHoldout, or use more ${noun}.`
    })
  }
  const aside = new Set((yield* Random.withSeed(Random.shuffle(items), `${seed}/holdout`)).slice(0, count))
  return { training: items.filter((item) => !aside.has(item)), heldOut: items.filter((item) => aside.has(item)) }
})
