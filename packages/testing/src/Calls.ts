import { Context, Effect, Layer } from "effect"

/** One use of a mock. */
export interface Call {
  /** The service and its member, such as `Learner.apply` or `Environment.call`. */
  readonly name: string
  readonly args: ReadonlyArray<unknown>
}

/** Every use of every mock, in order. Each mock provides it, and those that are built together share one. */
export class Calls extends Context.Service<Calls, Array<Call>>()("effect-grpo/testing/Calls") {
  /** Merge it in to read the calls of mocks that a `Layer.provide` hides. */
  static readonly layer: Layer.Layer<Calls> = Layer.sync(Calls, () => [])

  /** The arguments of each call of that name so far. */
  static readonly to = (name: string): Effect.Effect<ReadonlyArray<Call["args"]>, never, Calls> =>
    Calls.useSync((calls) => calls.filter((call) => call.name === name).map(({ args }) => args))
}
