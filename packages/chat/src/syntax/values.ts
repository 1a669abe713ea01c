/**
 * Arguments that arrive as bare text, typed by the tool's JSON Schema. Only the type is checked: bounds, members and
 * required arguments are the environment's to judge, as with a call in JSON.
 */
import { Json } from "@effect-grpo/core"
import { Array, Predicate, Result } from "effect"

/** JSON Schema's types, with `number` split so that none overlap. */
const kindNames = {
  string: "a string",
  integer: "an integer",
  fraction: "a number",
  boolean: "true or false",
  array: "a JSON array",
  object: "a JSON object",
  null: "null"
} as const
type Kind = keyof typeof kindNames

/** Any value of a kind or, with `only`, just the one that has this identity. */
interface Choice {
  readonly kind: Kind
  readonly only?: string | undefined
}
type Choices = ReadonlyArray<Choice>

const anything: Choices = Object.keys(kindNames).map((kind) => ({ kind: kind as Kind }))

const kindOf = (value: Json.Json): Kind => {
  if (value === null) return "null"
  if (Predicate.isString(value)) return "string"
  if (Predicate.isBoolean(value)) return "boolean"
  if (Json.isObject(value)) return "object"
  if (Array.isArray(value)) return "array"
  const spelling = Json.stringify(value)
  return /^-?\d+$/.test(spelling) || Number.isInteger(Number(spelling)) ? "integer" : "fraction"
}

/** `1` and `1.0` are the same member of an enum. */
const exactly = (value: Json.Json): Choice => ({ kind: kindOf(value), only: JSON.stringify(Json.toPlain(value)) })

const both = (left: Choices, right: Choices): Choices =>
  left.flatMap((a) =>
    right
      .filter((b) => a.kind === b.kind && (a.only ?? b.only) === (b.only ?? a.only))
      .map((b) => ({ kind: a.kind, only: a.only ?? b.only }))
  )

const listAt = (node: Json.JsonObject, keyword: string): ReadonlyArray<Json.Json> =>
  node.has(keyword) ? [node.get(keyword)!].flat() : []

/** What a `$ref` into the same schema points at. */
const referent = (root: Json.Json, node: Json.JsonObject): Json.Json | undefined => {
  const pointer = node.get("$ref")
  if (!Predicate.isString(pointer) || !/^#(?:\/|$)/.test(pointer)) return undefined
  const decoded = Result.getOrElse(
    Result.try(() => decodeURIComponent(pointer)),
    () => pointer
  )
  let at: Json.Json | undefined = root
  for (const step of decoded.split("/").slice(1)) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~")
    if (Json.isObject(at)) at = at.get(key)
    else at = Array.isArray(at) ? (at[Number(key)] as Json.Json | undefined) : undefined
  }
  return at
}

/** What is absent or makes no sense allows anything. That includes a reference to one of the schemas `above`. */
const choicesOf = (root: Json.Json, node: Json.Json | undefined, above: ReadonlyArray<Json.Json> = []): Choices => {
  if (!Json.isObject(node) || above.includes(node)) return anything
  const inner = (part: Json.Json | undefined): Choices => choicesOf(root, part, [...above, node])
  const types = listAt(node, "type")
  const limits = [
    anything.filter(({ kind }) => types.includes(kind) || (types.includes("number") && /integer|fraction/.test(kind))),
    listAt(node, "enum").map(exactly),
    node.has("const") ? [exactly(node.get("const")!)] : [],
    listAt(node, "anyOf").flatMap(inner),
    listAt(node, "oneOf").flatMap(inner),
    ...listAt(node, "allOf").map(inner),
    inner(referent(root, node))
  ]
  const choices = limits.filter((limit) => limit.length > 0).reduce(both, anything)
  return node.get("nullable") === true ? [...choices, { kind: "null" }] : choices
}

/** The schema and those that it is composed of, any of which may list parameters. */
const partsOf = (root: Json.Json): ReadonlyArray<Json.JsonObject> => {
  const parts = new Set(Json.isObject(root) ? [root] : [])
  for (const part of parts) {
    const linked = [referent(root, part), ...["allOf", "anyOf", "oneOf"].flatMap((keyword) => listAt(part, keyword))]
    for (const next of linked) if (Json.isObject(next)) parts.add(next)
  }
  return [...parts]
}

const declarations = (schema: Json.Json, key: string): ReadonlyArray<Json.Json> =>
  partsOf(schema).flatMap((part) => {
    const properties = part.get("properties")
    return Json.isObject(properties) && properties.has(key) ? [properties.get(key)!] : []
  })

export const isDeclared = (schema: Json.Json, key: string): boolean => declarations(schema, key).length > 0

const choicesFor = (schema: Json.Json, key: string): Choices => {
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
