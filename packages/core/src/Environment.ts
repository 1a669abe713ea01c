import { Context, type Effect, Layer, type Scope } from "effect"
import type { Message, ToolCall, ToolResult, ToolSpec } from "./schema/messages.ts"
import type { EnvironmentError } from "./errors.ts"
import type { Task } from "./schema/plans.ts"

/** One attempt at one task. */
export interface Episode {
  readonly prompt: string
  /** The prompt as a conversation, where it is more than a user's message. The model then gets these in its place. */
  readonly messages?: ReadonlyArray<Message> | undefined
  /** The shared tools and the task's own. */
  readonly tools: ReadonlyArray<ToolSpec>
  /** An unknown tool, bad arguments and a tool that raises are results with `isError`; only transport fails. */
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
  /** Hands in a reply, where the environment grades that or has a user who answers. */
  readonly submit?: ((reply: string) => Effect.Effect<ToolResult, EnvironmentError>) | undefined
  /** The environment gives no reward, so `Reward`'s is the outcome. By default, true if it has no tools and no `submit`. */
  readonly ungraded?: boolean | undefined
  /** A turn with calls ends the episode, and they are not run. */
  readonly endsAtCalls?: boolean | undefined
  /** The episode's own folder. An episode that has one stays open until its group is scored. */
  readonly dir?: string | undefined
}

/** The chosen tasks of one split, and episodes on them. */
export class Environment extends Context.Service<
  Environment,
  {
    /** Where the tasks come from, for the run's record. It holds no secret. */
    readonly description: Readonly<Record<string, unknown>>
    readonly tasks: Effect.Effect<ReadonlyArray<Task>, EnvironmentError>
    readonly open: (task: Task) => Effect.Effect<Episode, EnvironmentError, Scope.Scope>
    /** The environment's own scores for several attempts at a task. Each is the messages after the prompt. */
    readonly scoreGroup?:
      | ((
          task: Task,
          attempts: ReadonlyArray<ReadonlyArray<Message>>
        ) => Effect.Effect<ReadonlyArray<number>, EnvironmentError>)
      | undefined
  }
>()("effect-grpo/Environment") {}

/** Tasks that a trainer evaluates on and never trains on, such as another split. It needs none. */
export class HeldOut extends Context.Service<HeldOut, Environment["Service"]>()("effect-grpo/HeldOut") {
  static readonly layer = <E, R>(environment: Layer.Layer<Environment, E, R>): Layer.Layer<HeldOut, E, R> =>
    // Fresh, so that it shares nothing with the training environment but what is provided to both.
    Layer.fresh(Layer.provide(Layer.effect(HeldOut, Environment), environment))
}
