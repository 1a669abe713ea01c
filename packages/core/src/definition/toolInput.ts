/** A tool's input Schema, seen from the model's side: the JSON Schema it is offered, and what it is told when wrong. */
import { Effect, JsonSchema, Predicate, Schema, SchemaIssue, SchemaRepresentation } from "effect"
import * as Json from "../Json.ts"

type Node = Readonly<Record<string, unknown>>

const schemaMaps = new Set(["properties", "patternProperties", "$defs"])
const subschemas = new Set(["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"])

/** Keywords that tell a model nothing, and would cost tokens in every prompt. */
const isNoise = (key: string, value: unknown): boolean =>
  (key === "additionalProperties" && value === true) ||
  (key === "minimum" && value === Number.MIN_SAFE_INTEGER) ||
  (key === "maximum" && value === Number.MAX_SAFE_INTEGER)

/** Effect lists these strings beside every `Schema.Number`. They are never decoded, so they are not offered. */
const isNonFinite = (node: Node): boolean => Array.isArray(node.enum) && node.enum.join() === "NaN,Infinity,-Infinity"

/** Walks by keyword, so that an argument that happens to be named `minimum` is left alone. */
const compact = (node: unknown): unknown => {
  if (Array.isArray(node)) return node.map(compact)
  if (!Predicate.isObject(node)) return node
  const result: Record<string, unknown> = {}
  for (const [key, value] of Object.entries(node)) {
    if (isNoise(key, value)) continue
    if (schemaMaps.has(key)) {
      result[key] = Object.fromEntries(Object.entries(value as Node).map(([name, item]) => [name, compact(item)]))
    } else result[key] = subschemas.has(key) ? compact(value) : value
  }
  if (!Array.isArray(result.anyOf)) return result
  const { anyOf, ...rest } = result
  const members = (anyOf as Array<Node>).filter((member) => !isNonFinite(member))
  return members.length === 1 ? { ...members[0], ...rest } : { ...rest, anyOf: members }
}

/** The smallest JSON Schema that says the same. Only recursive parts need a `$ref`. */
export const toJsonSchema = (input: Schema.Constraint): Json.Json => {
  // `Schema.toJsonSchemaDocument` would drop the description and the bounds of a `Schema.Number`.
  const encoded = Schema.toRepresentation(Schema.toEncoded(input), { referencePolicy: () => undefined })
  const { definitions, schema } = SchemaRepresentation.toJsonSchemaDocument(encoded)
  // An empty Struct accepts anything but null, which is a tool without arguments.
  if (Json.stringify(schema) === '{"not":{"type":"null"}}') return null
  const root = Predicate.isString(schema.$ref) ? definitions[schema.$ref.replace("#/$defs/", "")] : schema
  return Json.fromPlain(compact(Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }))
}

/** It throws for a keyword that cannot be checked. */
export const fromJsonSchema = (parameters: object): Schema.ConstraintDecoder<unknown> => {
  const schema = Json.toPlain(Json.fromPlain(parameters)) as JsonSchema.JsonSchema
  const document =
    "definitions" in schema ? JsonSchema.fromSchemaDraft07(schema) : JsonSchema.fromSchemaDraft2020_12(schema)
  return SchemaRepresentation.fromJsonSchemaDocument(document, {
    patterns: "apply"
  }) as Schema.Codec<unknown>
}

const formatIssues = SchemaIssue.makeFormatterStandardSchemaV1()

const explain = (error: Schema.SchemaError): string =>
  formatIssues(error.issue)
    .issues.map(({ message, path = [] }) =>
      path.length === 0 ? message : `${(path as ReadonlyArray<PropertyKey>).map(String).join(".")}: ${message}`
    )
    .join("; ")

const withoutNulls = (args: Json.JsonObject): unknown =>
  JSON.parse(Json.stringify(args), (_, value: unknown) => value ?? undefined)

/** Decodes a call's arguments. The failure is text for the model, and names every argument that is wrong. */
export const makeDecoder = <A>(
  input: Schema.ConstraintDecoder<A>
): ((args: Json.JsonObject) => Effect.Effect<A, string>) => {
  const decode = Schema.decodeUnknownEffect(input, { errors: "all" })
  return (args) =>
    decode(Json.toPlain(args)).pipe(
      // Models, and TRL, send null for an optional argument that they mean to omit.
      Effect.catch((error) => Effect.mapError(decode(withoutNulls(args)), () => `Invalid arguments. ${explain(error)}`))
    )
}
