import { InputError } from "@effect-grpo/core"
import { type Credentials, Endpoint as EndpointService, resolveCredentials } from "@effect-grpo/core/internal"
import { Array as Arr, Effect, Layer } from "effect"
import { scrubFor } from "./client/credentials.ts"
import { isHostedName, parseUrl } from "./endpoint/address.ts"
import { hostedLease, type HostedOptions } from "./endpoint/hosted.ts"
import { rotation } from "./endpoint/rotation.ts"

/** The service of `core`, with the Layers for servers that are already running. */
export class Endpoint extends EndpointService {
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
