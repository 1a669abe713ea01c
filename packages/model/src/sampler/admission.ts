/**
 * Decides which sequences there is memory for. The older have the first claim, and may take a younger one's place in
 * the cache, which is computed again when its turn comes. That changes no result, only who waits.
 */
import type { Allowances } from "../memory/plan.ts"
import type { Cursor, PrefixCache } from "./PrefixCache.ts"

/** `open` is oldest first. Those that come back are in the same order. */
export const admit = <S extends Cursor>(
  cache: PrefixCache,
  { cachedSequences, cachedTokens }: Pick<Allowances, "cachedSequences" | "cachedTokens">,
  open: ReadonlyArray<S>,
  isWaiting: (sequence: S) => boolean
): ReadonlyArray<S> => {
  const admitted: Array<S> = []
  const resident = new Set(open.filter(({ path }) => path.length > 0))
  let promised = 0
  for (const [index, sequence] of open.entries()) {
    if (!isWaiting(sequence)) continue
    const fits = (): boolean =>
      (resident.has(sequence) || resident.size < cachedSequences) &&
      cache.tokens.used + promised + cache.missing(sequence) <= cachedTokens
    // One that holds nothing yet is not worth another's work.
    for (let last = open.length - 1; last > index && resident.has(sequence) && !fits(); last--) {
      cache.release(open[last]!)
      resident.delete(open[last]!)
    }
    if (!fits()) continue
    cache.follow(sequence)
    promised += cache.missing(sequence)
    resident.add(sequence)
    admitted.push(sequence)
  }
  return admitted
}
