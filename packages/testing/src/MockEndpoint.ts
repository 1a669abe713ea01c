/** An `Endpoint` that reports its leases. */
import type { EnvironmentError } from "@effect-grpo/core"
import { type Credentials, Endpoint, type TaskAddress } from "@effect-grpo/ors"
import { Effect, Layer } from "effect"

export interface Options extends Credentials {
  /** Needed only under a real `OrsClient`. The default is not an address, so nothing can be sent to it. */
  readonly url?: string
  /** Runs before each lease, and can delay it or make it fail. */
  readonly onLease?: (task: TaskAddress | undefined) => Effect.Effect<void, EnvironmentError>
  readonly onRelease?: (task: TaskAddress | undefined) => Effect.Effect<void>
}

export const layer = (options: Options = {}): Layer.Layer<Endpoint> => {
  const { apiKey, onLease = () => Effect.void, onRelease = () => Effect.void, secrets, url = "mock" } = options
  return Layer.succeed(Endpoint, {
    description: { url },
    lease: (task) =>
      Effect.acquireRelease(Effect.as(onLease(task), { url, apiKey, secrets }), () => onRelease(task), {
        interruptible: true
      })
  })
}
