/** Which types of value a JSON Schema allows. */
import { Array, Predicate, Result } from "effect"
import * as Json from "./Json.ts"

/** JSON Schema's types, with `number` split so that none overlap. */
const kinds = ["string", "integer", "fraction", "boolean", "array", "object", "null"] as const
export type Kind = (typeof kinds)[number]

/** Any value of a kind or, with `only`, just the one that has this identity. */
interface Choice {
  readonly kind: Kind
  readonly only?: string | undefined
}
export type Choices = ReadonlyArray<Choice>

export const anything: Choices = kinds.map((kind) => ({ kind }))

export const kindOf = (value: Json.Json): Kind => {
  if (value === null) return "null"
  if (Predicate.isString(value)) return "string"
  if (Predicate.isBoolean(value)) return "boolean"
  if (Json.isObject(value)) return "object"
  if (Array.isArray(value)) return "array"
  const spelling = Json.stringify(value)
  return /^-?\d+$/.test(spelling) || Number.isInteger(Number(spelling)) ? "integer" : "fraction"
}

/** `1` and `1.0` are the same member of an enum. */
export const exactly = (value: Json.Json): Choice => ({
  kind: kindOf(value),
  only: JSON.stringify(Json.toPlain(value))
})

export const both = (left: Choices, right: Choices): Choices =>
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
export const choicesOf = (
  root: Json.Json,
  node: Json.Json | undefined,
  above: ReadonlyArray<Json.Json> = []
): Choices => {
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
export const partsOf = (root: Json.Json, node: Json.Json = root): ReadonlyArray<Json.JsonObject> => {
  const parts = new Set(Json.isObject(node) ? [node] : [])
  for (const part of parts) {
    const linked = [referent(root, part), ...["allOf", "anyOf", "oneOf"].flatMap((keyword) => listAt(part, keyword))]
    for (const next of linked) if (Json.isObject(next)) parts.add(next)
  }
  return [...parts]
}
