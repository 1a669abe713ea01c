/** An `Endpoint` with one fixed address. */
import { type Credentials, Endpoint, type TaskAddress } from "@effect-grpo/ors"
import { Context, Effect, type Layer } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** The end of a lease. */
export interface Releasing {
  readonly release: (task?: TaskAddress) => Effect.Effect<void>
}

/** What a lease holds. */
export interface Options<E = never> extends Credentials, Script<Endpoint["Service"] & Releasing, E> {
  /** Needed only under a real `OrsClient`. The default is not an address, so nothing can be sent to it. */
  readonly url?: string
}

/** It records `Endpoint.lease` and `Endpoint.release`. */
export const layer = <E = never>({ apiKey, secrets, url = "mock", ...script }: Options<E> = {}): Layer.Layer<
  Endpoint | Calls,
  E
> =>
  scripted("Endpoint", script, (observe) => {
    const { release } = observe<Releasing>({ release: () => Effect.void })
    const lease = (task?: TaskAddress) =>
      Effect.acquireRelease(Effect.succeed({ url, apiKey, secrets }), () => release(task))
    return Context.make(Endpoint, observe({ description: { url }, lease }))
  })
