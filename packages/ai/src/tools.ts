/** Tools between our specs and Effect AI's. */
import { Json, type ToolSpec } from "@effect-grpo/core"
import { toJsonSchema } from "@effect-grpo/core/internal"
import type { JsonSchema } from "effect"
import { Tool, Toolkit } from "effect/ai"

/** The schema is written as `Definition` writes one, so a model meets the prompt that it was trained on. */
export const specOf = (tool: Tool.Any): ToolSpec => ({
  name: tool.name,
  description: Tool.getDescription(tool) ?? "",
  inputSchema:
    Tool.isDynamic(tool) && tool.jsonSchema !== undefined
      ? Json.fromPlain(tool.jsonSchema)
      : tool.parametersSchema === Tool.EmptyParams
        ? null
        : toJsonSchema(tool.parametersSchema)
})

/** Hosted models take only names of up to 64 letters, digits, dashes and underscores. Others get a stand-in. */
const aliasesOf = (names: ReadonlyArray<string>): ReadonlyArray<string> => {
  const isPlain = (name: string): boolean => /^[\w-]{1,64}$/.test(name)
  const taken = new Set(names.filter(isPlain))
  return names.map((name) => {
    if (isPlain(name)) return name
    const stem = name.replaceAll(/[^\w-]/g, "_").slice(0, 56) || "tool"
    let alias = stem
    for (let number = 2; taken.has(alias); number++) alias = `${stem}_${number}`
    taken.add(alias)
    return alias
  })
}

/** A toolkit without handlers, and the way back from its names. */
export const offer = (specs: ReadonlyArray<ToolSpec>) => {
  const aliases = aliasesOf(specs.map(({ name }) => name))
  const tools = specs.map(({ description, inputSchema }, at) =>
    Tool.dynamic(aliases[at]!, {
      description,
      parameters: (inputSchema === null
        ? { type: "object", properties: {} }
        : Json.toPlain(inputSchema)) as JsonSchema.JsonSchema,
      execution: "client"
    })
  )
  return {
    toolkit: Toolkit.make(...tools),
    nameOf: (alias: string): string => specs[aliases.indexOf(alias)]?.name ?? alias
  }
}
