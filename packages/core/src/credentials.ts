/** What every `Endpoint` does with the credentials that it is given. */
import { Config, Effect, Predicate, Redacted } from "effect"
import type { Credentials, Secret } from "./Endpoint.ts"
import { InputError } from "./errors.ts"
import { shortestSecret } from "./redaction.ts"

export const secretValue = (secret: Secret): string =>
  Redacted.value(Redacted.isRedacted(secret) ? secret : secret.value)

export const secretValues = ({ apiKey, secrets = {} }: Credentials): ReadonlyArray<string> =>
  [...(apiKey ? [apiKey] : []), ...Object.values(secrets)].map(secretValue)

/** An empty variable counts as unset. */
export const variable = (name: string): Effect.Effect<string | undefined> =>
  Effect.map(
    Effect.orElseSucceed(Config.String(name), () => ""),
    (value) => value || undefined
  )

/** Fills in the default key, and refuses what could not be sent. */
export const resolveCredentials = Effect.fnUntraced(function* ({
  apiKey: given,
  secrets
}: Credentials): Effect.fn.Return<Credentials, InputError> {
  const fallback = given === undefined ? yield* variable("OPENREWARD_API_KEY") : undefined
  const apiKey = fallback === undefined ? (given ?? undefined) : Redacted.make(fallback)
  const values = Object.values(secrets ?? {}).map((one) =>
    Predicate.hasProperty(one, "allowedDomains") ? one.value : one
  )
  if (![apiKey ?? [], values].flat().every(Redacted.isRedacted)) {
    return yield* new InputError({
      message: "The API key or a secret is not Redacted.",
      remedy: "Wrap each value with Redacted.make."
    })
  }
  if (apiKey !== undefined && /[^ -~]/.test(Redacted.value(apiKey))) {
    return yield* new InputError({
      message: "The API key has a character that cannot be sent in a header.",
      remedy: "Copy the key again, without a line break."
    })
  }
  if (secretValues({ apiKey, secrets }).some((value) => value !== "" && value.length < shortestSecret)) {
    yield* Effect.logWarning(`A secret of under ${shortestSecret} characters is not removed from a server's replies.`)
  }
  return { apiKey, secrets }
})
