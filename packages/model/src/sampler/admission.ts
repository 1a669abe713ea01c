/**
 * Decides which sequences there is memory for. The older have the first claim, and may take a younger one's place in
 * the cache, which is computed again when its turn comes. That changes no result, only who waits.
 */
import type { Allowances } from "../memory/plan.ts"
import { sharedLength } from "../tokens.ts"
import type { Cursor, PrefixCache } from "./PrefixCache.ts"

/** `open` is oldest first. Those that come back are in the same order. */
export const admit = <S extends Cursor>(
  cache: PrefixCache,
  { bankTokens, cachedSequences }: Pick<Allowances, "bankTokens" | "cachedSequences">,
  open: ReadonlyArray<S>,
  isWaiting: (sequence: S) => boolean
): ReadonlyArray<S> => {
  const admitted: Array<S> = []
  const resident = new Set(open.filter(({ path }) => path.length > 0))
  const promised = cache.banks.map(() => 0)

  /** A group's episodes open together, so a prompt that was just promised to one is not counted again for the next. */
  const needed = ({ adapter, path, tokens }: S, bank: number): number => {
    const [missing, last] = [cache.missing({ adapter, bank, path, tokens }), admitted.at(-1)]
    return missing > 1 && last?.bank === bank && last.adapter === adapter
      ? Math.min(missing, tokens.length - sharedLength(tokens, last.tokens))
      : missing
  }
  const fits = (sequence: S, bank: number): boolean =>
    cache.banks[bank]!.slots.used + promised[bank]! + needed(sequence, bank) <= bankTokens

  for (const [index, sequence] of open.entries()) {
    if (!isWaiting(sequence)) continue
    if (resident.has(sequence)) {
      for (let last = open.length - 1; last > index && !fits(sequence, sequence.bank); last--) {
        if (open[last]!.bank !== sequence.bank) continue
        cache.release(open[last]!)
        resident.delete(open[last]!)
      }
      if (!fits(sequence, sequence.bank)) continue
    } else {
      // One that holds nothing yet is not worth another's work. It goes where the most of it is.
      const banks = resident.size < cachedSequences ? [...promised.keys()].filter((bank) => fits(sequence, bank)) : []
      if (banks.length === 0) continue
      sequence.bank = banks.reduce((best, bank) => (needed(sequence, bank) < needed(sequence, best) ? bank : best))
    }
    cache.follow(sequence)
    promised[sequence.bank]! += needed(sequence, sequence.bank)
    resident.add(sequence)
    admitted.push(sequence)
  }
  return admitted
}
