/** Which projections an adapter covers. As in peft, a target is a module's whole name or its last parts. */
import { AdapterError } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Projection } from "../checkpoint/Manifest.ts"

const matches = ({ name }: Projection, target: string): boolean => name === target || name.endsWith(`.${target}`)

const kinds = (projections: ReadonlyArray<Projection>): ReadonlyArray<string> => [
  ...new Set(projections.map(({ name }) => name.slice(name.lastIndexOf(".") + 1)))
]

export const matching = (all: ReadonlyArray<Projection>, targets: ReadonlyArray<string>): ReadonlyArray<Projection> =>
  all.filter((projection) => targets.some((target) => matches(projection, target)))

/** Every projection when there are no targets. A target that matches nothing is an error. */
export const selectProjections = (
  all: ReadonlyArray<Projection>,
  targets: ReadonlyArray<string> = kinds(all)
): Effect.Effect<ReadonlyArray<Projection>, AdapterError> => {
  const unknown = targets.find((target) => !all.some((projection) => matches(projection, target)))
  if (unknown === undefined) return Effect.succeed(matching(all, targets))
  return Effect.fail(
    new AdapterError({
      reason: "UnknownTarget",
      message: `The LoRA target "${unknown}" matches no projection of the model.`,
      remedy: `Choose from: ${kinds(all).join(", ")}.`
    })
  )
}

/** Targets that select exactly `chosen`: short names where they do, and whole ones otherwise. */
export const targetsFor = (all: ReadonlyArray<Projection>, chosen: ReadonlyArray<Projection>): ReadonlyArray<string> =>
  matching(all, kinds(chosen)).length === chosen.length ? kinds(chosen) : chosen.map(({ name }) => name)
