import type * as Core from "@effect-grpo/core"
import type { Binding, Discovery, Endpoint, TaskAddress } from "@effect-grpo/ors"
import { Context, Effect, Layer } from "effect"

/** What each mock records, by the name that it records it under. */
interface Recorded {
  Agent: Core.Agent["Service"] & Core.Conversation
  Binding: Binding["Service"] & Core.Episode
  Chat: Core.Chat["Service"]
  Container: Endpoint["Service"] & Record<"start" | "remove", (image: string) => unknown>
  Discovery: Discovery["Service"]
  Endpoint: Endpoint["Service"] & { release: (task?: TaskAddress) => unknown }
  Environment: Core.Environment["Service"] & Core.Episode
  Groups: Core.Groups["Service"]
  Learner: Core.Learner["Service"] & Core.Replication
  ModelFiles: Core.ModelFiles["Service"] & Core.ModelFile
  OrsClient: { request: (request: { readonly route: string; readonly index: number | undefined }) => unknown }
  Policy: Core.Policy["Service"] & Core.Sequence
  Reward: Core.Reward["Service"]
  RunStore: Core.RunStore["Service"]
  Trainer: Core.Trainer["Service"]
}

type ArgumentsOf<Member> =
  Member extends Effect.Effect<unknown, unknown, unknown>
    ? []
    : Member extends (...args: infer Args) => unknown
      ? Args
      : never

/** One use of a mock: a service and its member, such as `Learner.apply`, with the arguments. */
export type Call = {
  [Service in keyof Recorded]: {
    [Name in keyof Recorded[Service] & string]: [ArgumentsOf<Recorded[Service][Name]>] extends [never]
      ? never
      : { readonly name: `${Service}.${Name}`; readonly args: ArgumentsOf<Recorded[Service][Name]> }
  }[keyof Recorded[Service] & string]
}[keyof Recorded]

/** Every use of every mock, in order. Each mock provides it, and those that are built together share one. */
export class Calls extends Context.Service<Calls, Array<Call>>()("effect-grpo/testing/Calls") {
  /** Merge it in to read the calls of mocks that a `Layer.provide` hides. */
  static readonly layer: Layer.Layer<Calls> = Layer.sync(Calls, () => [])

  /** The arguments of each call of that name so far. */
  static readonly to = <Name extends Call["name"]>(
    name: Name
  ): Effect.Effect<ReadonlyArray<Extract<Call, { name: Name }>["args"]>, never, Calls> =>
    Calls.useSync((calls) => calls.filter((call) => call.name === name).map(({ args }) => args as never))
}
