/** A catalog name on the OpenReward platform, addressed as the official client does it. */
import { InputError } from "@effect-grpo/core"
import { type Credentials, type Lease, resolveCredentials, type Secret, variable } from "@effect-grpo/core/internal"
import { Effect, Redacted } from "effect"
import { isHostedName, parseUrl } from "./address.ts"
import { knownDomains } from "./secretDomains.ts"

export interface HostedOptions extends Credentials {
  /** The default is `OPENREWARD_SESSION_URL`, else the `sessions.` host of `OPENREWARD_URL` or of openreward.ai. */
  readonly sessionUrl?: string | undefined
}

const platformUrl = Effect.gen(function* () {
  const site = (yield* variable("OPENREWARD_URL")) ?? "https://openreward.ai"
  return (yield* variable("OPENREWARD_SESSION_URL")) ?? site.replace("://", "://sessions.")
})

/** Where the platform may put the real key in place of its placeholder: its own services. */
const platformDomains = (url: string): ReadonlyArray<string> => {
  const host = new URL(url).hostname
  if (!host.startsWith("sessions.")) return [host]
  const services = ["sessions", "api", "search"]
  return services.flatMap((name) => [host.replace("sessions", name), `${name}.openreward.internal`])
}

export const hostedLease = Effect.fnUntraced(function* (
  deployment: string,
  options: HostedOptions
): Effect.fn.Return<Lease, InputError> {
  if (!isHostedName(deployment)) {
    return yield* new InputError({
      message: "That is not a hosted environment's name.",
      remedy: "Write it as owner/name."
    })
  }
  const { apiKey, secrets = {} } = yield* resolveCredentials(options)
  if (!apiKey) {
    return yield* new InputError({
      message: `The hosted environment ${deployment} needs an API key.`,
      remedy: "Set OPENREWARD_API_KEY. For a server of your own, give its URL instead."
    })
  }
  const address = yield* parseUrl(options.sessionUrl ?? (yield* platformUrl))
  const ownKey = { api_key: apiKey, OPENREWARD_API_KEY: apiKey }
  const all: Record<string, Secret> = { ...ownKey, ...secrets }
  for (const [name, value] of Object.entries(all)) {
    if (!Redacted.isRedacted(value)) continue
    const allowedDomains = Object.hasOwn(ownKey, name) ? platformDomains(address.url) : knownDomains(name)
    if (allowedDomains) all[name] = { value, allowedDomains }
    else
      yield* Effect.logWarning(
        `The secret ${name} has no allowed domains, so a hosted environment may be unable to use it.`
      )
  }
  return { ...address, deployment, apiKey, secrets: all }
})
