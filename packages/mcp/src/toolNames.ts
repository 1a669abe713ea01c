/** Which tools of several servers a model is offered, and under which names. */
import { EnvironmentError, type ToolSpec } from "@effect-grpo/core"
import { quote } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import type { Server } from "./config.ts"

export const chosenTools = (
  { excludeTools = [], includeTools, name }: Server,
  tools: ReadonlyArray<ToolSpec>
): Effect.Effect<ReadonlyArray<ToolSpec>, EnvironmentError> => {
  const names = tools.map((tool) => tool.name)
  const unknown = [...(includeTools ?? []), ...excludeTools].find((tool) => !names.includes(tool))
  if (unknown === undefined)
    return Effect.succeed(
      tools.filter((tool) => (includeTools ?? names).includes(tool.name) && !excludeTools.includes(tool.name))
    )
  return Effect.fail(
    new EnvironmentError({
      reason: "NotFound",
      message: `The MCP server "${quote(name)}" has no tool ${quote(unknown)} to include or exclude.`,
      remedy: `Choose among: ${quote(names.join(", "))}.`
    })
  )
}

/** A name that several servers have gets each one's in front, and a number if that is taken too. */
export const distinctNames = (
  tools: ReadonlyArray<Readonly<Record<"server" | "name", string>>>
): ReadonlyArray<string> => {
  const byName = Map.groupBy(tools, ({ name }) => name)
  const taken = new Set(byName.keys())
  return tools.map(({ name, server }) => {
    if (byName.get(name)!.length === 1) return name
    const prefixed = `${server.replaceAll(/[^\w-]/g, "_")}_${name}`
    let chosen = prefixed
    for (let number = 2; taken.has(chosen); number++) chosen = `${prefixed}_${number}`
    taken.add(chosen)
    return chosen
  })
}
