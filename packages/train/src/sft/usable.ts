/** Which rows can be trained on. All are checked before the first step. */
import { ContextOverflow, InputError, Learner, type LearnerError } from "@effect-grpo/core"
import type { sftSettings } from "@effect-grpo/core/internal"
import { Array, Effect, Order } from "effect"
import { hasTarget, type Tokenized } from "./tokenize.ts"

type LongRows = typeof sftSettings.longRows.Type

/** An id beyond the vocabulary would end the run at some late step. If there is one, the highest id is one too. */
const checkIds = Effect.fnUntraced(function* (rows: Array.NonEmptyReadonlyArray<Tokenized>) {
  const highest = ({ tokens }: Tokenized): number => tokens.reduce((a, b) => Math.max(a, b), 0)
  const { source, tokens } = Array.max(rows, Order.mapInput(Order.Number, highest))
  yield* Effect.catchTag((yield* Learner).score(tokens), "InputError", ({ message, remedy }) =>
    Effect.fail(new InputError({ remedy, message: `${source}: ${message}` }))
  )
})

const fitContext = Effect.fnUntraced(function* (rows: ReadonlyArray<Tokenized>, noun: string, longRows: LongRows) {
  const limit = (yield* Learner).info.contextLength
  const long = rows.filter(({ tokens }) => tokens.length > limit)
  if (Array.isReadonlyArrayEmpty(long)) return rows
  const { source, tokens } = long[0]!
  const cut = (row: Tokenized): Tokenized =>
    row.tokens.length > limit ? { ...row, tokens: row.tokens.slice(0, limit), mask: row.mask.slice(0, limit) } : row
  const kept = longRows === "truncate" ? rows.map(cut).filter(hasTarget) : rows.filter((row) => cut(row) === row)
  if (longRows === "error" || kept.length === 0) {
    const advice = {
      error: `Add --long-rows drop to leave out the ${long.length} of ${rows.length} ${noun} that are too long, or --long-rows truncate to keep their start.`,
      drop: `All the ${noun} are too long. Shorten them, or keep their start with --long-rows truncate.`,
      truncate: `None of the ${noun} has a target that early. Shorten their prompts.`
    }
    const message = `${source}: ${tokens.length} tokens do not fit the model's context of ${limit}.`
    return yield* new ContextOverflow({ tokens: tokens.length, limit, message, remedy: advice[longRows] })
  }
  const lost = rows.length - kept.length
  yield* Effect.logWarning(
    `${longRows === "drop" ? "Left out" : "Truncated"} ${long.length} of ${rows.length} ${noun}, which are longer than the context of ${limit} tokens; the first is ${source}.` +
      (longRows === "truncate" && lost > 0 ? ` Left out ${lost} of them, which then had no target.` : "")
  )
  return kept
})

export const usableRows = Effect.fnUntraced(function* (
  all: ReadonlyArray<Tokenized>,
  noun: "rows" | "held-out rows",
  longRows: LongRows
): Effect.fn.Return<ReadonlyArray<Tokenized>, LearnerError, Learner> {
  const targeted = all.filter(hasTarget)
  if (targeted.length === 0) {
    const [row, use] = noun === "rows" ? ["row", "train on"] : ["held-out row", "score"]
    return yield* new InputError({
      message: all.length === 0 ? `There are no ${noun} to ${use}.` : `No ${row} has anything to ${use}.`,
      remedy: "Give rows with an assistant message, or with a 1 in their mask."
    })
  }
  const usable = yield* fitContext(targeted, noun, longRows)
  const unchecked = usable.filter((row) => !row.renderedBy)
  if (Array.isArrayNonEmpty(unchecked)) yield* checkIds(unchecked)
  const idle = all.find((row) => !hasTarget(row))
  if (idle) {
    yield* Effect.logWarning(
      `Left out ${all.length - targeted.length} of ${all.length} ${noun}, which have no target. The first is ${idle.source}.`
    )
  }
  return usable
})
