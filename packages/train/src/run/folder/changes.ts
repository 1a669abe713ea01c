/** How a run that resumes differs from its `run.json`. */
import { leaves } from "@effect-grpo/core/internal"
import { Json } from "@effect-grpo/core"
import { resolve } from "node:path"

/**
 * Where and on what a run is played may change. `data` vouches for the tasks, and the checkpoint for the adapter and the
 * precision, which the learner takes from it.
 */
const incidental =
  /^(versions|device|precision|lora\.from|environment\.(url|urls|image|image_id|engine|container_ids))(\.|$)/

/** By dotted name, each value as JSON. Null counts as absent. */
const valuesOf = (run: Json.JsonObject): Map<string, string> =>
  new Map(leaves(run).flatMap(([name, value]) => (value === null ? [] : [[name, JSON.stringify(Json.toPlain(value))]])))

export interface Change {
  readonly name: string
  readonly text: string
}

export const changesBetween = (before: Json.JsonObject, after: Json.JsonObject): ReadonlyArray<Change> => {
  const [was, is] = [before, after].map((run) => {
    const values = valuesOf(run)
    const model = run.get("model")
    // A folder can be spelt in many ways.
    return values.has("revision") || typeof model !== "string" ? values : values.set("model", resolve(model))
  }) as [Map<string, string>, Map<string, string>]
  return [...new Set([...was.keys(), ...is.keys()])]
    .filter((name) => was.get(name) !== is.get(name))
    .map((name) => ({
      name,
      text:
        name === "data"
          ? "the tasks or rows are not the same"
          : `${name.replace(/^settings\./, "")} was ${was.get(name) ?? "not set"} and is now ${is.get(name) ?? "not set"}`
    }))
}

/** `mayChange` are settings, in snake case. */
export const altersMeaning = ({ name }: Change, mayChange: ReadonlyArray<string>): boolean =>
  !incidental.test(name) && !mayChange.some((setting) => name === `settings.${setting}`)
