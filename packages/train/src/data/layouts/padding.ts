/**
 * Arrow gives all the objects of a column the same keys. A row that has been through it has, as nulls, the keys of every
 * other tool's schema and of every other call's arguments.
 */
import { Json, type ToolSpec } from "@effect-grpo/core"
import { SchemaTypes } from "@effect-grpo/core/internal"
import { Predicate } from "effect"
import type { Call } from "./tools.ts"
import type { Turn } from "./turns.ts"

/** Keywords whose keys are names, and those whose value is data. */
const holdsNames = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/
const holdsData = /^(default|const|enum|examples?)$/

const kindsOf = (root: Json.Json, node: Json.Json): ReadonlyArray<SchemaTypes.Kind> =>
  SchemaTypes.choicesOf(root, node).map(({ kind }) => kind)

/** Whether it has a null that no schema can hold. */
const hasPadding = (node: Json.Json): boolean =>
  Array.isArray(node)
    ? node.some(hasPadding)
    : Json.isObject(node) &&
      [...node].some(([key, item]) => !holdsData.test(key) && (item === null || hasPadding(item)))

/** A table's user turns have null for their calls. */
export const isPadded = (turns: ReadonlyArray<Turn>, tools: ReadonlyArray<ToolSpec>): boolean =>
  tools.some(({ inputSchema }) => hasPadding(inputSchema)) ||
  turns.some(
    ({ field, role }) => role !== "assistant" && Json.isObject(field.value) && [...field.value.values()].includes(null)
  )

const mapValues = (object: Json.JsonObject, change: (item: Json.Json, key: string) => Json.Json): Json.JsonObject =>
  new Map([...object].flatMap(([key, item]) => (item === null ? [] : [[key, change(item, key)]])))

/** A column that has a fraction anywhere makes floats of its integers. */
const asInteger = (value: Json.Json): Json.Json =>
  value instanceof Json.Numeral && /^-?\d{1,15}\.0$/.test(value.text) ? Number(value.text) : value

const unpadSchema = (root: Json.Json, node: Json.Json): Json.Json => {
  if (Array.isArray(node)) return node.map((item: Json.Json) => unpadSchema(root, item))
  if (!Json.isObject(node)) return node
  const clean = mapValues(node, (item, key) => {
    if (holdsNames.test(key) && Json.isObject(item)) return mapValues(item, (inner) => unpadSchema(root, inner))
    const own = holdsData.test(key) ? item : unpadSchema(root, item)
    return node.get("type") === "integer" ? asInteger(own) : own
  })
  const takesNull = clean.size > 0 && kindsOf(root, clean).includes("null")
  const stays = (key: string): boolean => clean.has(key) || (key === "default" && takesNull)
  return new Map([...node.keys()].filter(stays).map((key) => [key, clean.get(key) ?? null]))
}

export const unpadTool = (tool: ToolSpec): ToolSpec => ({
  ...tool,
  inputSchema: unpadSchema(tool.inputSchema, tool.inputSchema)
})

/** `nodes` are the schemas of `value`. Without any, nothing is known of it, and it stays as it is. */
const unpadValue = (root: Json.Json, nodes: ReadonlyArray<Json.Json>, value: Json.Json): Json.Json => {
  const parts = nodes.flatMap((node) => SchemaTypes.partsOf(root, node))
  const under = (keyword: string): ReadonlyArray<Json.Json> => parts.flatMap((part) => part.get(keyword) || [])
  if (Array.isArray(value)) return value.map((item: Json.Json) => unpadValue(root, under("items"), item))
  if (!Json.isObject(value)) {
    const kinds = nodes.flatMap((node) => kindsOf(root, node))
    return kinds.includes("integer") && !kinds.includes("fraction") ? asInteger(value) : value
  }
  const properties = under("properties").filter(Json.isObject)
  return new Map(
    [...value].flatMap(([key, item]): Array<[string, Json.Json]> => {
      const declared = properties.flatMap((list) => list.get(key) ?? [])
      const own = declared.length > 0 ? declared : under("additionalProperties")
      if (item !== null) return [[key, unpadValue(root, own, item)]]
      const isAllowed = own.length > 0 ? own.some((node) => kindsOf(root, node).includes("null")) : !properties.length
      return isAllowed || under("required").includes(key) ? [[key, null]] : []
    })
  )
}

/** A null stays where the tool's own schema allows it. Arguments that were stored as text have no padding. */
export const unpadCall = (call: Call, tools: ReadonlyArray<ToolSpec>): Call => {
  if (Predicate.isString(call.field.value)) return call
  const tool = tools.find(({ name }) => name === call.name)
  const schema = tool?.inputSchema ?? null
  const parts = SchemaTypes.partsOf(schema)
  if (parts.some((part) => part.has("properties") || part.get("additionalProperties")))
    return { ...call, arguments: unpadValue(schema, [schema], call.arguments) as Json.JsonObject }
  const filled = mapValues(call.arguments, (item) => item)
  if (tool === undefined && filled.size < call.arguments.size)
    call.field.warn("has nulls, which are taken for a table's padding since the row has no schema for its tool")
  return { ...call, arguments: filled }
}
