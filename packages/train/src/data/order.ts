import { Effect, Random } from "effect"

/**
 * Reads `items` as an endless sequence, shuffled anew for each epoch. What stands at a position depends on the seed
 * alone, and not on what was read before.
 */
export const shuffledEpochs = <A>(
  items: ReadonlyArray<A>,
  seed: number
): ((start: number, count: number) => Effect.Effect<Array<A>>) => {
  let latest = { epoch: -1, order: items }
  return Effect.fnUntraced(function* (start, count) {
    const taken: Array<A> = []
    for (let position = start; position < start + count; position++) {
      const epoch = Math.floor(position / items.length)
      if (epoch !== latest.epoch) {
        latest = { epoch, order: yield* Random.withSeed(Random.shuffle(items), `${seed}/${epoch}`) }
      }
      taken.push(latest.order[position % items.length]!)
    }
    return taken
  })
}
