/** `Container.layerEndpoint` without an engine. Put `MockOrsClient` over it, since nothing listens at its address. */
import type { ContainerError } from "@effect-grpo/core"
import { Endpoint, type TaskAddress } from "@effect-grpo/ors"
import { Context, type Duration, Effect, type Layer, Semaphore } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** What happens to a container, besides its leases. */
export interface Lifecycle {
  readonly start: (image: string) => Effect.Effect<void, ContainerError>
  readonly remove: (image: string) => Effect.Effect<void>
}

/** How the container behaves. */
export interface Options extends Script<Endpoint["Service"] & Lifecycle, ContainerError> {
  /** By default, "mock". */
  readonly image?: string
  /** How long it takes to become healthy. By default, no time. */
  readonly startTime?: Duration.Input
  /** The most sessions at once; others wait. */
  readonly sessionsPerContainer?: number
}

/** It records `Container.start`, `Container.lease` and, however the Layer ends, `Container.remove`. */
export const layer = ({
  image = "mock",
  sessionsPerContainer = Number.MAX_SAFE_INTEGER,
  startTime,
  ...script
}: Options = {}): Layer.Layer<Endpoint | Calls, ContainerError> =>
  scripted(
    "Container",
    script,
    Effect.fnUntraced(function* (observe) {
      const { remove, start } = observe<Lifecycle>({
        start: () => (startTime === undefined ? Effect.void : Effect.sleep(startTime)),
        remove: () => Effect.void
      })
      yield* Effect.addFinalizer(() => remove(image))
      yield* start(image)
      const room = yield* Semaphore.make(sessionsPerContainer)
      const session = Effect.acquireRelease(room.take(1), () => room.release(1), { interruptible: true })
      const lease = (task?: TaskAddress) => Effect.as(task ? session : Effect.void, { url: "mock" })
      return Context.make(Endpoint, observe({ description: { image }, lease }))
    })
  )
