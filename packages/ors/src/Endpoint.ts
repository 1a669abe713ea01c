import { type EnvironmentError, InputError } from "@effect-grpo/core"
import { Array as Arr, Context, Effect, Layer, type Scope } from "effect"
import { scrubFor } from "./client/credentials.ts"
import { isHostedName, parseUrl, resolveCredentials } from "./endpoint/address.ts"
import { hostedLease, type HostedOptions } from "./endpoint/hosted.ts"
import type { Credentials, Lease, TaskAddress } from "./endpoint/Lease.ts"
import { rotation } from "./endpoint/rotation.ts"

/** Where an ORS server is, and what it takes to use it. */
export class Endpoint extends Context.Service<
  Endpoint,
  {
    /** For the run's record. It holds no secret. */
    readonly description: Readonly<Record<string, unknown>>
    /** Its leases are the hosted platform's. */
    readonly hosted?: boolean | undefined
    /** A server for one session of `task`, or without one for a question such as the list of tasks. */
    readonly lease: (task?: TaskAddress) => Effect.Effect<Lease, EnvironmentError, Scope.Scope>
  }
>()("effect-grpo/Endpoint") {
  /** A server that is already running, or several that serve the same tasks and take the sessions in turn. */
  static readonly layerUrl = (
    urls: string | ReadonlyArray<string>,
    credentials: Credentials = {}
  ): Layer.Layer<Endpoint, InputError> =>
    Layer.effect(
      Endpoint,
      Effect.gen(function* () {
        const addresses = yield* Effect.forEach(Arr.ensure(urls), parseUrl)
        if (addresses.length === 0) {
          return yield* new InputError({ message: "The list of URLs is empty.", remedy: "Give at least one." })
        }
        const resolved = yield* resolveCredentials(credentials)
        const leases = addresses.map((address) => ({ ...resolved, ...address }))
        const shown = leases.map((lease) => scrubFor(lease)(lease.url))
        const next = rotation(leases)
        return Endpoint.of({ description: shown.length === 1 ? { url: shown[0] } : { urls: shown }, lease: () => next })
      })
    )

  /** An environment of the OpenReward catalog, named `owner/name`. */
  static readonly layerHosted = (name: string, options: HostedOptions = {}): Layer.Layer<Endpoint, InputError> =>
    Layer.effect(
      Endpoint,
      Effect.map(hostedLease(name, options), (lease) => ({
        description: { hosted: name },
        hosted: true,
        lease: () => Effect.succeed(lease)
      }))
    )

  /** `layerHosted` for one `owner/name`, and `layerUrl` for anything else. */
  static readonly layer = (
    target: string | ReadonlyArray<string>,
    credentials: Credentials = {}
  ): Layer.Layer<Endpoint, InputError> => {
    const [first = "", ...others] = Arr.ensure(target)
    return others.length === 0 && isHostedName(first)
      ? Endpoint.layerHosted(first, credentials)
      : Endpoint.layerUrl(target, credentials)
  }
}
