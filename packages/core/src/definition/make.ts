/** A definition, and how it starts an episode. */
import { Effect, Predicate, type Redacted, type Scope } from "effect"
import type { Episode } from "../Environment.ts"
import { errorResult, guardCalls } from "../episodeRules.ts"
import { EnvironmentError, InputError } from "../errors.ts"
import type { Eventually } from "../eventually.ts"
import * as Json from "../Json.ts"
import { readPrompt } from "../prompt.ts"
import type { Message, ToolResult, ToolSpec } from "../schema/messages.ts"
import { attempt, type MakeTool, type Tool, tool, type ToolContext } from "./tool.ts"
import { type ReplyOutput, toReplyResult } from "./toolOutput.ts"

/** What the client sent for the session, by name. In this process there are none. */
export type Secrets = Readonly<Record<string, Redacted.Redacted>>

/** An environment's tasks, prompt and tools. */
export interface Options<Task, State, Prompt = string> {
  readonly name: string
  /** Tasks by split. A task is a record of JSON data, and anyone who can reach the server can list it. */
  readonly splits: Readonly<Record<string, ReadonlyArray<Task>>>
  /** Makes each episode's state; finalizers run when the episode closes. Write it above the fields that use the state. */
  readonly setup?: ((task: Task, secrets: Secrets) => Eventually<State, Scope.Scope>) | undefined
  /** A user's message, or a conversation that the model goes on with. */
  readonly prompt: (task: Task, state: State) => Prompt
  /** The tools that every task offers. */
  readonly tools?:
    | ReadonlyArray<Tool<NoInfer<Task>, NoInfer<State>>>
    | ((tool: MakeTool<Task, State>) => ReadonlyArray<Tool<Task, State>>)
    | undefined
  /** The tools that only this task offers. */
  readonly taskTools?: ((task: Task, tool: MakeTool<Task, State>) => ReadonlyArray<Tool<Task, State>>) | undefined
  /** Answers a turn without a call. If it throws or fails, so does the episode. */
  readonly onReply?: ((reply: string, context: ToolContext<Task, State>) => Eventually<ReplyOutput>) | undefined
}

// A string, so that a module that imports another copy of this package is still recognised.
const TypeId = "~effect-grpo/Definition"

/** What `make` gives: an environment that `layer` runs in this process, and `OrsServer` serves. */
export interface Definition {
  readonly [TypeId]: typeof TypeId
  readonly name: string
  readonly splits: ReadonlyMap<string, ReadonlyArray<object>>
  /** Fails when the shared tools are ill defined. */
  readonly sharedTools: Effect.Effect<ReadonlyArray<ToolSpec>, InputError>
  /** Its episodes have `submit`. */
  readonly answersReplies?: boolean | undefined
  /** Sets up an episode on one of the tasks of `splits`. */
  readonly start: (task: object, secrets?: Secrets) => Effect.Effect<Episode, EnvironmentError, Scope.Scope>
}

/** Also true of one that another copy of this package made. */
export const isDefinition = (value: unknown): value is Definition => Predicate.hasProperty(value, TypeId)

const specsOf = (tools: ReadonlyArray<Tool<never, never>>): Effect.Effect<ReadonlyArray<ToolSpec>, string> => {
  const specs = tools.map(({ spec }) => spec)
  for (const [at, { inputSchema, name }] of specs.entries()) {
    if (specs.findIndex((spec) => spec.name === name) < at) return Effect.fail(`two tools are named "${name}"`)
    if (Json.isObject(inputSchema) && (inputSchema.get("type") ?? "object") !== "object") {
      return Effect.fail(`the input of "${name}" is not a Struct`)
    }
  }
  return Effect.succeed(specs)
}

/** Defines an environment. Nothing runs until an episode starts. */
export const make = <Task extends object, State = undefined>(
  options: Options<Task, State, string | ReadonlyArray<Message>>
): Definition => {
  const { name, onReply, prompt, setup, taskTools, tools = [] } = options
  const shared = Predicate.isFunction(tools) ? tools(tool) : tools

  const start = Effect.fnUntraced(function* (
    task: Task,
    secrets: Secrets
  ): Effect.fn.Return<Episode, string, Scope.Scope> {
    const state = yield* attempt<State, Scope.Scope>(() => setup?.(task, secrets) as State)
    const offered = [...shared, ...(yield* attempt(() => taskTools?.(task, tool) ?? []))]
    const specs = yield* specsOf(offered)
    const byName = new Map(offered.map(({ run, spec }) => [spec.name, run]))
    const answer = (reply: string): Effect.Effect<ToolResult> =>
      Effect.match(
        attempt<ReplyOutput>(() => onReply!(reply, { task, state })),
        { onSuccess: toReplyResult, onFailure: errorResult }
      )
    // A reply takes its turn among the calls, under a name that no tool has.
    const { call, callUnlisted } = guardCalls(
      specs,
      ({ arguments: args, name }) => byName.get(name)?.(args, { task, state }) ?? answer(args.get("reply") as string)
    )
    return {
      ...(yield* Effect.flatMap(
        attempt(() => prompt(task, state)),
        readPrompt
      )),
      tools: specs,
      call,
      submit: onReply && ((reply) => callUnlisted({ name: "", arguments: new Map([["reply", reply]]) }))
    }
  })

  const remedy = `Correct the definition of "${name}".`
  return {
    [TypeId]: TypeId,
    name,
    splits: new Map(Object.entries(options.splits)),
    answersReplies: onReply !== undefined,
    sharedTools: Effect.mapError(
      specsOf(shared),
      (problem) => new InputError({ message: `The tools of "${name}" cannot be offered: ${problem}.`, remedy })
    ),
    start: (task, secrets = {}) =>
      Effect.mapError(
        start(task as Task, secrets),
        (problem) => new EnvironmentError({ reason: "Setup", message: `Set-up failed: ${problem}`, remedy })
      )
  }
}
