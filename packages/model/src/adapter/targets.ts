/** Which projections an adapter covers. As in peft, a target is a module's whole name or its last parts. */
import { AdapterError } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Projection } from "../checkpoint/Manifest.ts"
import { inForm, keyForms } from "./keyForm.ts"

const matches = ({ name }: Projection, target: string): boolean =>
  keyForms.some((form) => `.${inForm(form, name)}`.endsWith(`.${target}`))

const lastPart = (name: string): string => name.slice(name.lastIndexOf(".") + 1)

const kinds = (projections: ReadonlyArray<Projection>): ReadonlyArray<string> => [
  ...new Set(projections.map(({ name }) => lastPart(name)))
]

export const matching = (all: ReadonlyArray<Projection>, targets: ReadonlyArray<string>): ReadonlyArray<Projection> =>
  all.filter((projection) => targets.some((target) => matches(projection, target)))

/** The block that holds a projection, such as `model.layers.0.self_attn`. */
const blockOf = ({ name }: Projection): string => name.slice(0, name.lastIndexOf("."))

/**
 * Names that were meant for "every mixer" reach only one kind of a hybrid's mixers. Targets that leave every mixer
 * alone, or that pick out layers, are taken as meant.
 */
const missedMixers = (all: ReadonlyArray<Projection>, chosen: ReadonlyArray<Projection>): string | undefined => {
  const covered = new Set(chosen.map(blockOf))
  const isCovered = (projection: Projection): boolean => covered.has(blockOf(projection))
  const mixers = Map.groupBy(
    all.filter((projection) => blockOf(projection).endsWith("_attn")),
    (projection) => lastPart(blockOf(projection))
  )
  const missed = [...mixers].filter(([, projections]) => !projections.some(isCovered))
  if (missed.length === 0 || !mixers.values().some((projections) => projections.every(isCovered))) return undefined

  const count = (projections: ReadonlyArray<Projection>): number => new Set(projections.map(blockOf)).size
  const uncovered = missed.flatMap(([, projections]) => projections)
  return (
    `The LoRA targets leave ${count(uncovered)} of the model's ${count([...mixers.values()].flat())} mixers uncovered: ` +
    `every ${missed.map(([kind]) => kind).join(" and ")} block. To adapt them, add ${kinds(uncovered).join(", ")}.`
  )
}

/** Gemma 4's projections of its per-layer inputs lie in the layer itself, and few servers can adapt them. */
const isUsual = (projection: Projection): boolean => !/\.\d+$/.test(blockOf(projection))

/** The usual projections when there are no targets. A target that matches nothing is an error. */
export const selectProjections = Effect.fnUntraced(function* (
  all: ReadonlyArray<Projection>,
  targets: ReadonlyArray<string> = kinds(all.filter(isUsual))
): Effect.fn.Return<ReadonlyArray<Projection>, AdapterError> {
  const unknown = targets.find((target) => !all.some((projection) => matches(projection, target)))
  if (unknown !== undefined) {
    return yield* new AdapterError({
      reason: "UnknownTarget",
      message: `The LoRA target "${unknown}" matches no projection of the model.`,
      remedy: `Choose from: ${kinds(all).join(", ")}.`
    })
  }
  const chosen = matching(all, targets)
  const warning = missedMixers(all, chosen)
  if (warning) yield* Effect.logWarning(warning)
  return chosen
})

/** In a model with experts, peft takes a bare `gate_proj` to mean those too. */
const shortNames = (all: ReadonlyArray<Projection>, chosen: ReadonlyArray<Projection>): ReadonlyArray<string> => {
  const hasExperts = matching(all, ["mlp.down_proj"]).length < matching(all, ["o_proj", "out_proj"]).length
  const shortName = ({ name }: Projection): string =>
    name
      .split(".")
      .slice(hasExperts && name.includes(".mlp.") ? -2 : -1)
      .join(".")
  return [...new Set(chosen.map(shortName))]
}

/** Targets that select exactly `chosen`: short names where they do, and whole ones otherwise. */
export const targetsFor = (all: ReadonlyArray<Projection>, chosen: ReadonlyArray<Projection>): ReadonlyArray<string> =>
  matching(all, shortNames(all, chosen)).length === chosen.length
    ? shortNames(all, chosen)
    : chosen.map(({ name }) => name)
