/** An `OrsClient` whose server is a definition in this process. */
import { Definition, EnvironmentError, Json } from "@effect-grpo/core"
import { OrsClient, type Session, type TaskAddress } from "@effect-grpo/ors"
import { Effect, Layer, Schema, type Scope } from "effect"

export interface Request {
  /** The ORS route that a real client would use, such as `tasks`, `create`, `call` or `delete`. */
  readonly route: string
  /** The task, where the request concerns one. */
  readonly index: number | undefined
}

export interface Options {
  /** Default: three tasks with a shared `echo`, which pays 1 for the task's word, and a task-only `hint`. */
  readonly definition?: Definition.Definition
  /** Runs before each request, and can record it, delay it or make it fail. */
  readonly onRequest?: (request: Request) => Effect.Effect<void, EnvironmentError>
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

const refused = (message: string): EnvironmentError =>
  new EnvironmentError({ reason: "Refused", message, remedy: "Check the mock's definition." })

export const layer = ({ definition = echo, onRequest = () => Effect.void }: Options = {}): Layer.Layer<OrsClient> => {
  const request = <A, R>(
    route: string,
    answer: Effect.Effect<A, EnvironmentError, R>,
    index?: number
  ): Effect.Effect<A, EnvironmentError, R> => Effect.suspend(() => Effect.andThen(onRequest({ route, index }), answer))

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
    const task = yield* request("create", taskAt(address), index)
    yield* Effect.addFinalizer(() => Effect.ignore(request("delete", Effect.void, index)))
    const episode = yield* definition.start(task)
    return {
      id: `${address.split}-${index}`,
      prompt: request("prompt", Effect.succeed(episode.prompt), index),
      tools: request("task_tools", Effect.succeed({ tools: episode.tools }), index),
      call: (call) => request("call", episode.call(call), index)
    }
  })

  return Layer.succeed(OrsClient, {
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
