/** xLAM lists a tool's parameters by name, with Python's types. Models are offered JSON Schema. */
import { Json, type ToolSpec } from "@effect-grpo/core"
import { Predicate } from "effect"

const jsonTypes: ReadonlyMap<string, string> = new Map(
  Object.entries({ str: "string", int: "integer", float: "number", bool: "boolean", dict: "object" })
)

/** A type that JSON Schema has no word for keeps its own. */
const schemaOf = (type: string): Json.JsonObject => {
  const [, container, inner] = /^(list|set|tuple)(?:\[(.+)\])?$/i.exec(type) ?? []
  if (container === undefined) return new Map([["type", jsonTypes.get(type.toLowerCase()) ?? type]])
  const array = new Map<string, Json.Json>([["type", "array"]])
  if (inner === undefined) return array
  if (container.toLowerCase() !== "tuple") return array.set("items", schemaOf(inner))
  return inner.includes("[") ? new Map([["type", type]]) : array.set("prefixItems", inner.split(/,\s*/).map(schemaOf))
}

/** A tool that has JSON Schema already stays as it is. */
export const withJsonSchema = (tool: ToolSpec): ToolSpec => {
  const listed = tool.inputSchema
  if (!Json.isObject(listed) || ![...listed.values()].every((one) => one === null || Json.isObject(one))) return tool
  const required: Array<string> = []
  const properties = [...listed].flatMap(([name, parameter]): Array<[string, Json.Json]> => {
    if (!Json.isObject(parameter)) return []
    const written = parameter.get("type")
    const [, type = "", remark] = /^(.*?)(?:,\s*(optional|default\b.*))?$/s.exec(
      Predicate.isString(written) ? written : ""
    )!
    if (remark === undefined && (parameter.get("default") ?? null) === null) required.push(name)
    // `str, default='en'` is the only place where some tools give a default.
    const stated =
      remark?.startsWith("default") && !parameter.has("default")
        ? remark.replace(/^default[\s=:]*|['"]/g, "")
        : undefined
    const rest = [...parameter].filter(([key]) => key !== "type" || type === "")
    return [
      [name, new Map([...(type ? schemaOf(type) : []), ...rest, ...(stated ? [["default", stated] as const] : [])])]
    ]
  })
  return { ...tool, inputSchema: Json.object({ type: "object", properties: new Map(properties), required }) }
}
