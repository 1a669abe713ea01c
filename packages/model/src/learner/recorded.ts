/** What the learner takes from the sampler's recording, and what it computes afresh so that the two can be compared. */
import type { Network } from "../Network.ts"
import type { Place } from "../reuse/Pages.ts"
import type { Recording } from "../reuse/Recording.ts"
import type { PrefixTree, WeightedRow } from "./prefixTree.ts"
import type { ScoredTarget, Scoring } from "./targets.ts"

/** So many of each row's last inputs go through every layer again. They attend to all that came before them. */
const freshRows = 4

/** By node. `tallest` is the most tokens that the learner could want to keep at once. */
export const recordedPlaces = (
  { plan, recording }: Network,
  { branches, tokens }: PrefixTree,
  tallest: number
): ReadonlyArray<Place | undefined> => {
  const places = branches.flatMap(({ path, rows }) => {
    const entries = recording.follow(path.map((node) => tokens[node]!))
    return path
      .slice(-rows)
      .map((_, row) => (row < rows - freshRows ? entries[path.length - rows + row]?.place : undefined))
  })
  // A token that is neither recorded nor kept is computed twice, so a recording of under half of them is a poor use.
  const isCramped = plan.keptTokens * (1 - recording.fullness) < tallest
  if (!isCramped || 2 * places.filter(Boolean).length >= places.length) return places
  recording.clear()
  return []
}

const asSampled = (
  recording: Recording,
  { index, mask, tokens }: WeightedRow,
  temperature: number
): ReadonlyArray<ScoredTarget> | undefined => {
  const entries = recording.follow(tokens)
  const targets: Array<ScoredTarget> = []
  for (const [position, bit] of mask.entries()) {
    const drawn = entries[position]?.drawn
    if (bit === 0) continue
    if (drawn?.temperature !== temperature) return undefined
    targets.push({ ...drawn, index, position, weight: 0, loss: 0 })
  }
  return targets
}

/**
 * A row without weight only adds to the step's statistics, and the sampler has those. `unknown` are the ones that must
 * go through the model all the same. Where no row has a weight, that includes the first.
 */
export const recordedScores = (
  recording: Recording,
  rows: ReadonlyArray<WeightedRow>,
  { temperature }: Scoring
): { readonly known: ReadonlyArray<ScoredTarget>; readonly unknown: ReadonlyArray<WeightedRow> } => {
  const weightless = rows.filter(({ weight }) => weight === 0)
  const scores = weightless.map((row, at) =>
    at === 0 && weightless.length === rows.length ? undefined : asSampled(recording, row, temperature)
  )
  return { known: scores.flatMap((own) => own ?? []), unknown: weightless.filter((_, at) => !scores[at]) }
}
