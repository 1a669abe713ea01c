/** Played groups as the loss sees them. */
import { Effect, Struct } from "effect"
import { InputError } from "./errors.ts"
import type { GradientOptions, Group } from "./Groups.ts"
import type { Objective } from "./Learner.ts"
import { samplingOf } from "./schema/settings.ts"
import { type GrpoRow, transcriptsOf } from "./schema/trajectories.ts"

type Advantages = ReadonlyArray<ReadonlyArray<number>>
type RowsByGroup = ReadonlyArray<ReadonlyArray<GrpoRow>>
type Masking = Pick<GradientOptions, "maskTruncatedCompletions">

export interface RolloutBatch {
  /** Tokens, mask, the sampler's log-probabilities and the advantage of each sequence whose episode did not fail. */
  readonly rows: ReadonlyArray<GrpoRow>
  /** What `Groups` knows it by. A batch from a checkpoint has only its rows. */
  readonly source?: { readonly groups: ReadonlyArray<Group>; readonly advantages: Advantages } | undefined
}

const buildRows = (groups: ReadonlyArray<Group>, advantages: Advantages, masking: Masking): RowsByGroup =>
  groups.map(({ trajectories }, group) =>
    trajectories.flatMap((trajectory, episode) => {
      if (trajectory.ending === "failed") return []
      const isMasked = trajectory.clipped && masking.maskTruncatedCompletions
      return transcriptsOf(trajectory).map(({ logprobs, mask, tokens }, at) => ({
        tokens,
        mask: isMasked ? mask.map(() => 0) : mask,
        advantage: advantages[group]![episode]!,
        sampled: logprobs,
        ...(at > 0 && { continues: true })
      }))
    })
  )

/** `Groups.gradient` takes groups and advantages, which a Layer on the way may replace. If none has, these are their rows. */
const built = new WeakMap<Advantages, Masking & { readonly groups: ReadonlyArray<Group>; readonly rows: RowsByGroup }>()

export const make = (groups: ReadonlyArray<Group>, advantages: Advantages, masking: Masking): RolloutBatch => {
  const rows = buildRows(groups, advantages, masking)
  built.set(advantages, { groups, rows, maskTruncatedCompletions: masking.maskTruncatedCompletions })
  return { rows: rows.flat(), source: { groups, advantages } }
}

/** A row that an older adapter sampled. `first` are its log-probabilities in the first iteration, if that is past. */
export const asLagged = ({ sampled, ...row }: GrpoRow, first?: ReadonlyArray<number>): GrpoRow => ({
  ...row,
  lagged: sampled,
  ...(first && { sampled: first })
})

/** For `Groups.gradient`. Under the adapter that sampled them the ratio is exactly 1, so the sampler's figures are left out. */
export const rowsByGroup = (
  groups: ReadonlyArray<Group>,
  advantages: Advantages,
  options: GradientOptions
): RowsByGroup => {
  const known = built.get(advantages)
  const isKnown = known?.groups === groups && known.maskTruncatedCompletions === options.maskTruncatedCompletions
  const rows = isKnown ? known.rows : buildRows(groups, advantages, options)
  let at = 0
  if (options.lagged) return rows.map((own) => own.map((row) => asLagged(row, options.firstLogprobs?.[at++])))
  return options.stale ? rows : rows.map((own) => own.map((row) => Struct.omit(row, ["sampled"])))
}

export const objective = (
  groups: ReadonlyArray<Group>,
  advantages: Advantages,
  options: GradientOptions
): Objective => ({
  _tag: "Grpo",
  rows: rowsByGroup(groups, advantages, options).flat(),
  ...samplingOf(groups[0]!.settings),
  loss: options.loss
})

export const requireSampledTokens = (groups: ReadonlyArray<Group>): Effect.Effect<void, InputError> =>
  groups.some(({ trajectories }) => trajectories.some(({ ending, mask }) => ending !== "failed" && mask.includes(1)))
    ? Effect.void
    : Effect.fail(
        new InputError({
          message: "The episodes hold no sampled tokens, so there is nothing to train on.",
          remedy: "Train with the local model's agent; one without tokens can only be evaluated."
        })
      )
