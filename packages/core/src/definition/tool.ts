/** A tool of an environment that is written in TypeScript. */
import { Cause, Effect, Schema } from "effect"
import { errorResult } from "../episodeRules.ts"
import { type Eventually, runEventually } from "../eventually.ts"
import { messageOf } from "../foreignErrors.ts"
import * as Json from "../Json.ts"
import type { ToolResult, ToolSpec } from "../schema/messages.ts"
import { fromJsonSchema, makeDecoder, toJsonSchema } from "./toolInput.ts"
import { type Output, toResult } from "./toolOutput.ts"

/** The episode in which a tool is called. */
export interface ToolContext<Task, State> {
  readonly task: Task
  readonly state: State
}

/** A tool as its author writes it. */
export interface ToolOptions<Input, Task, State> {
  readonly name: string
  readonly description: string
  /** A Struct of the arguments. Leave it out for a tool that takes none. */
  readonly input?: Schema.ConstraintDecoder<Input> | undefined
  /** A JSON Schema of the arguments, in place of `input`. */
  readonly parameters?: object | undefined
  /** If it throws or fails, the model reads the message and the episode goes on. */
  readonly handler: (input: Input, context: ToolContext<Task, State>) => Eventually<Output>
}

/** A tool's spec, and what runs it. */
export interface Tool<Task = unknown, State = unknown> {
  readonly spec: ToolSpec
  readonly run: (args: Json.JsonObject, context: ToolContext<Task, State>) => Effect.Effect<ToolResult>
}

/** `tool`, already knowing the environment's task and state types. */
export type MakeTool<Task, State> = <Input = unknown>(options: ToolOptions<Input, Task, State>) => Tool<Task, State>

/** Runs an author's function, which may return, throw, fail or die. The failure is its message. */
export const attempt = <A, R = never>(run: () => Eventually<A, R>): Effect.Effect<A, string, R> =>
  Effect.catchCause(runEventually(run), (cause) => Effect.fail(messageOf(Cause.squash(cause))))

/** Defines a tool apart from its environment. Its arguments are decoded before the handler sees them. */
export const tool = <Input = unknown, Task = unknown, State = unknown>(
  options: ToolOptions<Input, Task, State>
): Tool<Task, State> => {
  const { description, handler, input, name, parameters } = options
  if (input && parameters) throw new Error(`the tool "${name}" has both input and parameters`)
  const schema = input ?? (parameters ? fromJsonSchema(parameters) : Schema.Unknown)
  const decode = makeDecoder(schema as Schema.ConstraintDecoder<Input>)
  return {
    spec: { name, description, inputSchema: input ? toJsonSchema(input) : Json.fromPlain(parameters ?? null) },
    run: (args, context) =>
      decode(args).pipe(
        Effect.flatMap((decoded) => attempt<Output>(() => handler(decoded, context))),
        Effect.match({ onSuccess: toResult, onFailure: errorResult })
      )
  }
}
