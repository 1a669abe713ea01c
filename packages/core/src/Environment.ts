import { Context, type Effect, Layer, type Scope } from "effect"
import type { ToolCall, ToolResult, ToolSpec } from "./schema/messages.ts"
import type { EnvironmentError } from "./errors.ts"
import type { Task } from "./schema/plans.ts"

/** One attempt at one task. */
export interface Episode {
  readonly prompt: string
  /** The shared tools and the task's own. */
  readonly tools: ReadonlyArray<ToolSpec>
  /** An unknown tool, bad arguments and a tool that raises are results with `isError`; only transport fails. */
  readonly call: (call: ToolCall) => Effect.Effect<ToolResult, EnvironmentError>
  /** Hands in the model's final reply, where the environment grades that. */
  readonly submit?: ((reply: string) => Effect.Effect<ToolResult, EnvironmentError>) | undefined
}

/** The chosen tasks of one split, and episodes on them. */
export class Environment extends Context.Service<
  Environment,
  {
    /** Where the tasks come from, for the run's record. It holds no secret. */
    readonly description: Readonly<Record<string, unknown>>
    readonly tasks: Effect.Effect<ReadonlyArray<Task>, EnvironmentError>
    readonly open: (task: Task) => Effect.Effect<Episode, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/Environment") {}

/** Tasks that a trainer evaluates on and never trains on, such as another split. It needs none. */
export class HeldOut extends Context.Service<HeldOut, Environment["Service"]>()("effect-grpo/HeldOut") {
  static readonly layer = <E, R>(environment: Layer.Layer<Environment, E, R>): Layer.Layer<HeldOut, E, R> =>
    // Fresh, so that it shares nothing with the training environment but what is provided to both.
    Layer.fresh(Layer.provide(Layer.effect(HeldOut, Environment), environment))
}
