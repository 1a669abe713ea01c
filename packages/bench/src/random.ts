import { Effect, Random } from "effect"

/** Values in [0, 1), the same for the same seed. */
export const seeded = (seed: string): (() => number) => {
  const random = Effect.runSync(Random.withSeed(Random.Random, seed))
  return () => random.nextDoubleUnsafe()
}

/** Lower ids are left for the control tokens of `peers/scripted.py`. */
export const firstOrdinaryToken = 8

export const randomTokens = (random: () => number, length: number, vocabulary: number): ReadonlyArray<number> =>
  Array.from({ length }, () => firstOrdinaryToken + Math.floor(random() * (vocabulary - firstOrdinaryToken)))
