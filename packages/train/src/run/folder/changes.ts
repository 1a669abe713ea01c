/** How a run that resumes differs from its `run.json`. */
import { type Declared, defaultsOf, expandHome, leaves, settingsByMethod, snakeKeys } from "@effect-grpo/core/internal"
import { Json, type RunRecord } from "@effect-grpo/core"
import { Struct } from "effect"
import { resolve } from "node:path"

/**
 * Where and on what a run is played may change. `data` vouches for the tasks, and the checkpoint for the adapter and the
 * precision, which the learner takes from it. A file beside the weights may only have been saved again.
 */
const incidental =
  /^(versions|device|digests(?!\.(weights|adapter)$)|precision|lora\.from|environment\.(mix\.[^.]+\.)?(url|urls|tasks|image|image_id|engine|container_ids))(\.|$)/

/** By dotted name, each value as JSON. Null counts as absent. */
const valuesOf = (run: Json.JsonObject): Map<string, string> =>
  new Map(leaves(run).flatMap(([name, value]) => (value === null ? [] : [[name, JSON.stringify(Json.toPlain(value))]])))

/** A `run.json` that lacks one of the run's settings is older than that setting, and so means its default. */
export const withDefaults = (saved: Json.JsonObject, { method, settings }: RunRecord): Json.JsonObject => {
  const own = saved.get("settings") as Json.JsonObject
  const defaults = Json.object(
    snakeKeys(Struct.pick(defaultsOf<Declared>(settingsByMethod[method]), Object.keys(settings)))
  )
  return new Map(saved).set("settings", new Map([...own, ...[...defaults].filter(([name]) => !own.has(name))]))
}

export interface Change {
  readonly name: string
  readonly text: string
}

const digestChange = (name: string): string | undefined => {
  if (name === "data") return "the tasks or rows are not the same"
  if (name === "digests.weights") return "the model's weights are not the same"
  return name.startsWith("digests.") ? `the model's ${name.replace("digests.", "")} has changed` : undefined
}

export const changesBetween = (before: Json.JsonObject, after: Json.JsonObject): ReadonlyArray<Change> => {
  const [was, is] = [before, after].map((run) => {
    const values = valuesOf(run)
    const model = run.get("model")
    // To name the default changes nothing but its warning.
    if (values.get("settings.outcome") === '"last"') values.delete("settings.outcome")
    // A folder can be spelt in many ways.
    return values.has("revision") || typeof model !== "string"
      ? values
      : values.set("model", resolve(expandHome(model)))
  }) as [Map<string, string>, Map<string, string>]
  return (
    [...new Set([...was.keys(), ...is.keys()])]
      .filter((name) => was.get(name) !== is.get(name))
      // An earlier release may have taken no digest.
      .filter((name) => !/^(data$|digests\.)/.test(name) || (was.has(name) && is.has(name)))
      // Nor did it record an evaluation's reward.
      .filter((name) => !name.startsWith("rewards.") || before.get("method") !== "eval" || before.has("rewards"))
      .map((name) => ({
        name,
        text:
          digestChange(name) ??
          `${name.replace(/^settings\./, "")} was ${was.get(name) ?? "not set"} and is now ${is.get(name) ?? "not set"}`
      }))
  )
}

/** `mayChange` are settings, in snake case. */
export const altersMeaning = ({ name }: Change, mayChange: ReadonlyArray<string>): boolean =>
  !incidental.test(name) && !mayChange.some((setting) => name === `settings.${setting}`)
