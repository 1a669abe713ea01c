/** An environment written in TypeScript. The same definition runs in this process or behind an ORS server. */
import { Cause, Effect, Layer, Predicate, type Redacted, Schema, type Scope } from "effect"
import type { ToolResult, ToolSpec } from "./schema/messages.ts"
import { Environment, type Episode } from "./Environment.ts"
import {
  checkReward,
  checkSelection,
  errorResult,
  guardCalls,
  noSuchSplit,
  noSuchTask,
  type TaskSelection
} from "./episodeRules.ts"
import { EnvironmentError, InputError } from "./errors.ts"
import { messageOf } from "./foreignErrors.ts"
import * as Json from "./Json.ts"
import { makeDecoder, toJsonSchema } from "./toolInput.ts"
import { type Output, toResult } from "./toolOutput.ts"

export type { Output }

/** An author's function may be plain, async or an Effect. */
export type Eventually<A, R = never> = A | PromiseLike<A> | Effect.Effect<A, unknown, R>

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

/** What the client sent for the session, by name. In this process there are none. */
export type Secrets = Readonly<Record<string, Redacted.Redacted>>

/** An environment's tasks, prompt and tools. */
export interface Options<Task, State> {
  readonly name: string
  /** Tasks by split. A task is a record of JSON data, and anyone who can reach the server can list it. */
  readonly splits: Readonly<Record<string, ReadonlyArray<Task>>>
  /** Makes each episode's state; finalizers run when the episode closes. Write it above the fields that use the state. */
  readonly setup?: ((task: Task, secrets: Secrets) => Eventually<State, Scope.Scope>) | undefined
  readonly prompt: (task: Task, state: State) => string
  /** The tools that every task offers. */
  readonly tools?:
    | ReadonlyArray<Tool<NoInfer<Task>, NoInfer<State>>>
    | ((tool: MakeTool<Task, State>) => ReadonlyArray<Tool<Task, State>>)
    | undefined
  /** The tools that only this task offers. */
  readonly taskTools?: ((task: Task, tool: MakeTool<Task, State>) => ReadonlyArray<Tool<Task, State>>) | undefined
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
  /** Sets up an episode on one of the tasks of `splits`. */
  readonly start: (task: object, secrets?: Secrets) => Effect.Effect<Episode, EnvironmentError, Scope.Scope>
}

/** Also true of one that another copy of this package made. */
export const isDefinition = (value: unknown): value is Definition => Predicate.hasProperty(value, TypeId)

/** Runs an author's function, which may return, throw, fail or die. The failure is its message. */
const attempt = <A, R = never>(run: () => Eventually<A, R>): Effect.Effect<A, string, R> =>
  Effect.suspend(() => {
    const value = run()
    if (Effect.isEffect(value)) return value as Effect.Effect<A, unknown, R>
    return Predicate.isPromiseLike(value) ? Effect.promise(() => value as PromiseLike<A>) : Effect.succeed(value as A)
  }).pipe(Effect.catchCause((cause) => Effect.fail(messageOf(Cause.squash(cause)))))

/** Defines a tool apart from its environment. Its arguments are decoded before the handler sees them. */
export const tool = <Input = unknown, Task = unknown, State = unknown>(
  options: ToolOptions<Input, Task, State>
): Tool<Task, State> => {
  const { description, handler, input, name } = options
  const decode = makeDecoder(input ?? (Schema.Unknown as Schema.ConstraintDecoder<Input>))
  return {
    spec: { name, description, inputSchema: input === undefined ? null : toJsonSchema(input) },
    run: (args, context) =>
      decode(args).pipe(
        Effect.flatMap((decoded) => attempt<Output>(() => handler(decoded, context))),
        Effect.match({ onSuccess: toResult, onFailure: errorResult })
      )
  }
}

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
export const make = <Task extends object, State = undefined>(options: Options<Task, State>): Definition => {
  const { name, prompt, setup, taskTools, tools = [] } = options
  const shared = Predicate.isFunction(tools) ? tools(tool) : tools

  const start = Effect.fnUntraced(function* (
    task: Task,
    secrets: Secrets
  ): Effect.fn.Return<Episode, string, Scope.Scope> {
    const state = yield* attempt<State, Scope.Scope>(() => setup?.(task, secrets) as State)
    const offered = [...shared, ...(yield* attempt(() => taskTools?.(task, tool) ?? []))]
    const specs = yield* specsOf(offered)
    const byName = new Map(offered.map(({ run, spec }) => [spec.name, run]))
    return {
      prompt: yield* attempt(() => prompt(task, state)),
      tools: specs,
      call: guardCalls(specs, (call) => byName.get(call.name)!(call.arguments, { task, state })).call
    }
  })

  const remedy = `Correct the definition of "${name}".`
  return {
    [TypeId]: TypeId,
    name,
    splits: new Map(Object.entries(options.splits)),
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

/** The definition as the `Environment`, in this process. */
export const layer = (
  definition: Definition,
  selection: TaskSelection = {}
): Layer.Layer<Environment, EnvironmentError | InputError> =>
  Layer.effect(
    Environment,
    Effect.gen(function* () {
      const { includeMetadata = true, indices, numTasks, split = "train" } = selection
      yield* checkSelection(selection)
      yield* definition.sharedTools
      const all = definition.splits.get(split)
      if (all === undefined) return yield* noSuchSplit(split, [...definition.splits.keys()])

      const taskAt = (index: number): Effect.Effect<object, EnvironmentError> =>
        all[index] === undefined ? Effect.fail(noSuchTask(split, index, all.length)) : Effect.succeed(all[index])
      const tasks = yield* Effect.forEach(indices ?? [...all.keys()].slice(0, numTasks), (index) =>
        Effect.map(taskAt(index), (task) => ({ index, spec: Json.object(includeMetadata ? { ...task } : {}) }))
      )
      return Environment.of({
        description: { envName: definition.name, split, numTasks, indices },
        tasks: Effect.succeed(tasks),
        open: Effect.fnUntraced(function* ({ index }) {
          const episode = yield* definition.start(yield* taskAt(index))
          return {
            ...episode,
            call: (call) => Effect.flatMap(episode.call(call), (result) => checkReward(call.name, result))
          }
        })
      })
    })
  )
