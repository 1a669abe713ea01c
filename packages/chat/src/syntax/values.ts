/**
 * Arguments that arrive as bare text, typed by the tool's JSON Schema. Only the type is checked: bounds, members and
 * required arguments are the environment's to judge, as with a call in JSON.
 */
import { Json } from "@effect-grpo/core"
import { SchemaTypes } from "@effect-grpo/core/internal"
import { Array, Predicate, Result } from "effect"

const kindNames: Readonly<Record<SchemaTypes.Kind, string>> = {
  string: "a string",
  integer: "an integer",
  fraction: "a number",
  boolean: "true or false",
  array: "a JSON array",
  object: "a JSON object",
  null: "null"
}

const { anything, both, choicesOf, exactly, kindOf, partsOf } = SchemaTypes

const declarations = (schema: Json.Json, key: string): ReadonlyArray<Json.Json> =>
  partsOf(schema).flatMap((part) => {
    const properties = part.get("properties")
    return Json.isObject(properties) && properties.has(key) ? [properties.get(key)!] : []
  })

export const isDeclared = (schema: Json.Json, key: string): boolean => declarations(schema, key).length > 0

const choicesFor = (schema: Json.Json, key: string): SchemaTypes.Choices => {
  const declared = declarations(schema, key)
  const others = partsOf(schema)
    .filter((part) => !part.has("patternProperties"))
    .map((part) => part.get("additionalProperties"))
    .filter(Json.isObject)
  const choices = (declared.length > 0 ? declared : others).flatMap((node) => choicesOf(schema, node))
  return choices.length > 0 ? choices : anything
}

const pythonWords: ReadonlyMap<string, string> = new Map([
  ["True", "true"],
  ["False", "false"],
  ["None", "null"]
])

/** What `text` could stand for, the likelier first. Quotes are never taken off: a string is written without them. */
const readings = (text: string): ReadonlyArray<Json.Json> => {
  const bare = text.trim()
  const parsed = Json.parse(pythonWords.get(bare) ?? bare)
  if (Result.isFailure(parsed) || Predicate.isString(parsed.success)) return [text]
  // A template puts no space around anything but a string.
  return bare === text ? [parsed.success, text] : [text, parsed.success]
}

/** The value of the parameter `key`. The failure is text for the model. */
export const readValue = (schema: Json.Json, key: string, text: string): Result.Result<Json.Json, string> => {
  const choices = choicesFor(schema, key)
  const kinds = new Set(choices.map(({ kind }) => kind))
  const typed = readings(text).filter((value) => kinds.has(kindOf(value)))
  const [value] = [...typed.filter((value) => both(choices, [exactly(value)]).length > 0), ...typed]
  if (value !== undefined) return Result.succeed(value)
  if (kinds.has("fraction")) kinds.delete("integer")
  return Result.fail(
    `The parameter "${key}" must be ${Array.fromIterable(kinds)
      .map((kind) => kindNames[kind])
      .join(" or ")}.`
  )
}
