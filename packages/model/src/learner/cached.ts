/** What the learner takes from the sampler's activation cache, and what it computes afresh so that the two can be compared. */
import { isSameSampling, type Sampling, type ScoredToken } from "@effect-grpo/core/internal"
import type { Network } from "../Network.ts"
import type { Place } from "../reuse/Pages.ts"
import type { ActivationCache } from "../reuse/ActivationCache.ts"
import type { IndexedRow, PrefixTree } from "./prefixTree.ts"

/** So many of each row's last inputs go through every layer again. They attend to all that came before them. */
const freshRows = 4

/** By node. `longest` is the tree's longest path. */
export const cachedPlaces = (
  { activationCache }: Network,
  { branches, tokens }: PrefixTree,
  longest: number
): ReadonlyArray<Place | undefined> => {
  activationCache.makeRoom(longest)
  const places = branches.flatMap(({ path, rows }) => {
    const entries = activationCache.follow(path.map((node) => tokens[node]!))
    return path.slice(-rows).map((_, row) => {
      const place = row < rows - freshRows ? entries[path.length - rows + row]?.place : undefined
      return place?.page.isHeld ? place : undefined
    })
  })
  // A token that is not cached goes forward once, and once more unless it is kept.
  const passes = (heldBytes?: number): number =>
    2 - Math.min(1, activationCache.keptTokens(longest, heldBytes) / longest)
  if (places.filter((place) => !place).length * passes() <= places.length * passes(0)) return places
  activationCache.clear()
  return []
}

const asSampled = (
  activationCache: ActivationCache,
  { index, mask, tokens }: IndexedRow,
  sampling: Sampling
): ReadonlyArray<ScoredToken> | undefined => {
  const entries = activationCache.follow(tokens)
  const targets: Array<ScoredToken> = []
  for (const [position, bit] of mask.entries()) {
    const drawn = entries[position]?.drawn
    if (bit === 0) continue
    if (!drawn || !isSameSampling(drawn.sampling, sampling)) return undefined
    targets.push({ ...drawn, index, position, loss: 0, derivative: 0 })
  }
  return targets
}

/**
 * A row without a gradient only adds to the step's statistics, and the sampler has those. `unknown` are the ones that
 * must go through the model all the same. With `checkFirst`, that includes the first.
 */
export const cachedScores = (
  activationCache: ActivationCache,
  rows: ReadonlyArray<IndexedRow>,
  sampling: Sampling,
  checkFirst: boolean
): { readonly known: ReadonlyArray<ScoredToken>; readonly unknown: ReadonlyArray<IndexedRow> } => {
  const scores = rows.map((row, at) => (at === 0 && checkFirst ? undefined : asSampled(activationCache, row, sampling)))
  return { known: scores.flatMap((own) => own ?? []), unknown: rows.filter((_, at) => !scores[at]) }
}
