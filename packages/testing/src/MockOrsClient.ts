/** An `OrsClient` whose server is a definition in this process. */
import { Definition, EnvironmentError, Json } from "@effect-grpo/core"
import { Endpoint, OrsClient, type Session, type TaskAddress } from "@effect-grpo/ors"
import { Context, Effect, type Layer, Option, Schema, type Scope } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** What a real client would send. */
export interface Request {
  /** The ORS route that a real client would use, such as `tasks`, `create`, `call` or `delete`. */
  readonly route: string
  /** The task, where the request concerns one. */
  readonly index: number | undefined
}

/** Every member of the client goes through this, a session's too. */
export interface Server {
  readonly request: (request: Request) => Effect.Effect<void, EnvironmentError>
}

/** What the server serves. */
export interface Options<E = never> extends Script<Server, E> {
  /** Default: three tasks with a shared `echo`, which pays 1 for the task's word, and a task-only `hint`. */
  readonly definition?: Definition.Definition
}

const echo = Definition.make({
  name: "echo",
  splits: { train: [{ word: "red" }, { word: "green" }, { word: "blue" }] },
  prompt: () => "Ask for the hint, then echo it.",
  tools: (tool) => [
    tool({
      name: "echo",
      description: "Say the word.",
      input: Schema.Struct({ text: Schema.String }),
      handler: ({ text }, { task }) => ({ text, reward: text === task.word ? 1 : 0, finished: text === task.word })
    })
  ],
  taskTools: (task, tool) => [tool({ name: "hint", description: "Show the word.", handler: () => task.word })]
})

const terminal = { name: "submit_reply", argument: "reply" }

const refused = (message: string): EnvironmentError =>
  new EnvironmentError({ reason: "Refused", message, remedy: "Check the mock's definition." })

const make = (
  definition: Definition.Definition,
  server: Server,
  endpoint: Endpoint["Service"] | undefined
): OrsClient["Service"] => {
  const request = <A, R>(
    route: string,
    answer: Effect.Effect<A, EnvironmentError, R>,
    index?: number
  ): Effect.Effect<A, EnvironmentError, R> => Effect.andThen(server.request({ route, index }), answer)

  const tasksOf = (split: string): Effect.Effect<ReadonlyArray<object>, EnvironmentError> =>
    Effect.mapError(Effect.fromNullishOr(definition.splits.get(split)), () => refused("Invalid split"))
  const taskAt = ({ index, split }: TaskAddress): Effect.Effect<object, EnvironmentError> =>
    Effect.flatMap(tasksOf(split), (tasks) =>
      Effect.mapError(Effect.fromNullishOr(tasks.at(index)), () => refused("Invalid index"))
    )
  const toSpec = (task: object): Json.JsonObject => Json.object({ ...task })

  const openSession = Effect.fnUntraced(function* (
    address: TaskAddress
  ): Effect.fn.Return<Session, EnvironmentError, Scope.Scope> {
    const { index } = address
    if (endpoint) yield* endpoint.lease(address)
    const task = yield* request("create", taskAt(address), index)
    yield* Effect.addFinalizer(() => Effect.ignore(request("delete", Effect.void, index)))
    const episode = yield* definition.start(task)
    const { submit } = episode
    return {
      id: `${address.split}-${index}`,
      prompt: request("prompt", Effect.succeed(episode.prompt), index),
      ...(episode.messages && { messages: request("messages", Effect.succeed(episode.messages), index) }),
      tools: request("task_tools", Effect.succeed({ tools: episode.tools, ...(submit && { terminal }) }), index),
      call: (call) =>
        request(
          "call",
          submit && call.name === terminal.name
            ? submit(call.arguments.get(terminal.argument) as string)
            : episode.call(call),
          index
        )
    }
  })

  return OrsClient.of({
    environments: request("list_environments", Effect.succeed([definition.name])),
    splits: () => request("splits", Effect.succeed([...definition.splits.keys()])),
    tools: () =>
      request(
        "tools",
        Effect.mapBoth(definition.sharedTools, {
          onSuccess: (tools) => ({ tools }),
          onFailure: ({ message }) => refused(message)
        })
      ),
    numTasks: (_, split) =>
      request(
        "num_tasks",
        Effect.map(tasksOf(split), (tasks) => tasks.length)
      ),
    tasks: (_, split) =>
      request(
        "tasks",
        Effect.map(tasksOf(split), (tasks) => tasks.map(toSpec))
      ),
    task: (address) => request("task", Effect.map(taskAt(address), toSpec), address.index),
    openSession
  })
}

/** It records `OrsClient.request`. Where an `Endpoint` is provided, each session takes a lease of it. */
export const layer = <E = never>({ definition = echo, ...script }: Options<E> = {}): Layer.Layer<
  OrsClient | Calls,
  E
> =>
  scripted("OrsClient", script, (observe) =>
    Effect.map(Effect.serviceOption(Endpoint), (endpoint) =>
      Context.make(
        OrsClient,
        make(definition, observe<Server>({ request: () => Effect.void }), Option.getOrUndefined(endpoint))
      )
    )
  )
