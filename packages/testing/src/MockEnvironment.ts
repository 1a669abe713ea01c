/** An `Environment` of plain functions, which counts its sessions. */
import {
  Environment,
  type EnvironmentError,
  type Episode,
  Json,
  type Task,
  type ToolCall,
  type ToolResult
} from "@effect-grpo/core"
import { Context, Effect, type Layer, Semaphore } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** A result's other fields default to no text, no reward, not finished and no error. */
export type Tool = (
  input: Json.JsonObject,
  task: Task
) => Partial<ToolResult> | Effect.Effect<Partial<ToolResult>, EnvironmentError>

/** The tasks and their tools. */
export interface Options<E = never> extends Script<Environment["Service"] & Episode, E> {
  /** How many tasks there are, or their specs. By default, 4. */
  readonly tasks?: number | ReadonlyArray<Readonly<Record<string, unknown>>>
  readonly prompt?: (task: Task) => string
  /** By default, `answer` finishes the episode, with reward 1 when its `value` is "yes" and otherwise 0. */
  readonly tools?: Readonly<Record<string, Tool>> | ((task: Task) => Readonly<Record<string, Tool>>)
  /** Grades a reply, as a terminal tool does. By default, nothing does. */
  readonly submit?: (reply: string, task: Task) => ReturnType<Tool>
  /** Runs as a session opens, to delay or fail it. Sessions are numbered from 0. */
  readonly setup?: (task: Task, session: number) => Effect.Effect<void, EnvironmentError>
  /** The most sessions open at once; others wait. */
  readonly slots?: number
}

/** What the mock has been asked. */
export class Sessions extends Context.Service<
  Sessions,
  {
    /** How many are open now, the most that ever were, and how many there have been. */
    readonly counts: { open: number; peak: number; total: number }
    readonly calls: Array<ToolCall>
  }
>()("effect-grpo/testing/MockEnvironment/Sessions") {}

const answer: Tool = (input) => ({ text: "Done.", reward: input.get("value") === "yes" ? 1 : 0, finished: true })

const complete = (result: ReturnType<Tool>): Effect.Effect<ToolResult, EnvironmentError> =>
  Effect.map(Effect.isEffect(result) ? result : Effect.succeed(result), (given) => ({
    text: "",
    reward: null,
    finished: false,
    isError: false,
    ...given
  }))

/** It records `Environment.tasks`, `open`, `call` and `submit`. */
export const layer = <E = never>({
  prompt = (task) => `Task ${task.index}.`,
  setup = () => Effect.void,
  slots = Number.MAX_SAFE_INTEGER,
  submit,
  tasks = 4,
  tools = { answer },
  ...script
}: Options<E> = {}): Layer.Layer<Environment | Sessions | Calls, E> =>
  scripted("Environment", script, (observe) => {
    const { calls, counts } = Sessions.of({ counts: { open: 0, peak: 0, total: 0 }, calls: [] })
    const free = Semaphore.makeUnsafe(slots)
    const specs = typeof tasks === "number" ? Array.from({ length: tasks }, () => ({})) : tasks

    const open = Effect.fnUntraced(function* (task: Task) {
      yield* Effect.acquireRelease(free.take(1), () => free.release(1), { interruptible: true })
      const session = yield* Effect.acquireRelease(
        Effect.sync(() => {
          counts.peak = Math.max(counts.peak, ++counts.open)
          return counts.total++
        }),
        () => Effect.sync(() => counts.open--)
      )
      yield* setup(task, session)
      const offered = new Map(Object.entries(typeof tools === "function" ? tools(task) : tools))

      const call = Effect.fnUntraced(function* (call: ToolCall) {
        calls.push(call)
        const tool = offered.get(call.name) ?? (() => ({ text: `There is no tool ${call.name}.`, isError: true }))
        return yield* complete(tool(call.arguments, task))
      })

      const specs = [...offered.keys()].map((name) => ({ name, description: "", inputSchema: null }))
      return observe({
        prompt: prompt(task),
        tools: specs,
        call,
        submit: submit && ((reply: string) => Effect.suspend(() => complete(submit(reply, task))))
      })
    })

    return Context.make(
      Environment,
      observe({
        description: { name: "mock" },
        tasks: Effect.succeed(specs.map((spec, index) => ({ index, spec: Json.object(spec) }))),
        open
      })
    ).pipe(Context.add(Sessions, { calls, counts }))
  })
