/** A definition that no compiler has seen. */
import { Array as Arr, Effect, Order, Predicate } from "effect"
import { distance } from "fastest-levenshtein"
import { InputError } from "../errors.ts"
import { messageOf } from "../foreignErrors.ts"
import { quote } from "../redaction.ts"
import { type Definition, isDefinition, make, type Options } from "./make.ts"
import { type Tool, tool, type ToolOptions } from "./tool.ts"

type Field = readonly [expected: string, is: (value: unknown) => boolean, isRequired?: "required"]

const isRecordOf = (is: (value: unknown) => boolean) => (value: unknown) =>
  Predicate.isObject(value) && Object.values(value).every(is)

const definitionFields: Readonly<Record<string, Field>> = {
  name: ["text", Predicate.isString],
  splits: [
    "lists of objects by name, as in { train: [{ n: 1 }] }",
    isRecordOf((tasks) => Array.isArray(tasks) && tasks.every(Predicate.isObject)),
    "required"
  ],
  setup: ["a function", Predicate.isFunction],
  prompt: ["a function", Predicate.isFunction, "required"],
  tools: ["a list or a function", (value) => Array.isArray(value) || Predicate.isFunction(value)],
  taskTools: ["a function", Predicate.isFunction],
  onReply: ["a function", Predicate.isFunction]
}

const toolFields: Readonly<Record<string, Field>> = {
  name: ["text", Predicate.isString, "required"],
  description: ["text", Predicate.isString, "required"],
  input: ["an Effect Schema; a JSON Schema goes in parameters", (value) => Predicate.hasProperty(value, "ast")],
  parameters: ["a JSON Schema", Predicate.isObject],
  handler: ["a function", Predicate.isFunction, "required"]
}

const problemIn = (what: string, fields: Readonly<Record<string, Field>>, value: unknown): string | undefined => {
  if (!Predicate.isObject(value)) return `${what} is not an object`
  const names = Object.keys(fields)
  const unknown = Object.keys(value).find((key) => !names.includes(key))
  if (unknown !== undefined) {
    const byDistance = Order.mapInput(Order.Number, (name: string) =>
      distance(unknown.toLowerCase(), name.toLowerCase())
    )
    return `${what} has no field ${quote(unknown)}; did you mean ${Arr.sort(names, byDistance)[0]}? Its fields are ${names.join(", ")}`
  }
  for (const [name, [expected, is, isRequired]] of Object.entries(fields)) {
    if (value[name] === undefined ? isRequired : !is(value[name])) return `${what} needs ${name} to be ${expected}`
  }
  return undefined
}

const definitionProblem = (value: unknown): string | undefined => problemIn("a definition", definitionFields, value)

const toolProblem = (value: unknown): string | undefined =>
  problemIn(
    Predicate.hasProperty(value, "name") ? `the tool ${quote(String(value.name))}` : "a tool",
    toolFields,
    value
  )

const fromPlainTool = (value: unknown): Tool => {
  if (Predicate.hasProperty(value, "spec") && Predicate.hasProperty(value, "run")) return value as Tool
  const problem = toolProblem(value)
  if (problem) throw new Error(problem)
  return tool(value as ToolOptions<unknown, unknown, unknown>)
}

/** From `make`'s options as a plain object, whose tools may be plain objects too. `name` is its default name. */
export const fromPlain = (value: unknown, name = "environment"): Effect.Effect<Definition, InputError> =>
  Effect.try({
    try: () => {
      if (isDefinition(value)) return value
      const problem = definitionProblem(value)
      if (problem) throw new Error(problem)
      const { taskTools, tools = [], ...rest } = value as Options<object, unknown>
      return make<object, unknown>({
        ...rest,
        name: rest.name ?? name,
        tools: (Predicate.isFunction(tools) ? tools(fromPlainTool as never) : tools).map(fromPlainTool),
        taskTools: taskTools && ((task) => taskTools(task, fromPlainTool as never).map(fromPlainTool))
      })
    },
    catch: (error) =>
      new InputError({
        message: `"${name}" is not an environment: ${messageOf(error).replace(/\.$/, "")}.`,
        remedy: "Correct the definition."
      })
  })
