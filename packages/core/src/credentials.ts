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

const notRedacted = (): InputError =>
  new InputError({ message: "The API key or a secret is not Redacted.", remedy: "Wrap each value with Redacted.make." })

/** The key that is given or else the variable's, unless null is given. It refuses one that could not be sent. */
export const resolveApiKey = Effect.fnUntraced(function* (
  given: Credentials["apiKey"],
  name: string
): Effect.fn.Return<Redacted.Redacted | undefined, InputError> {
  const fallback = given === undefined ? yield* variable(name) : undefined
  const apiKey = fallback === undefined ? (given ?? undefined) : Redacted.make(fallback)
  if (apiKey === undefined) return undefined
  if (!Redacted.isRedacted(apiKey)) return yield* notRedacted()
  if (!/[^ -~]/.test(Redacted.value(apiKey))) return apiKey
  return yield* new InputError({
    message: "The API key has a character that cannot be sent in a header.",
    remedy: "Copy the key again, without a line break."
  })
})

/** Fills in the default key, and refuses what could not be sent. */
export const resolveCredentials = Effect.fnUntraced(function* ({
  apiKey: given,
  secrets
}: Credentials): Effect.fn.Return<Credentials, InputError> {
  const apiKey = yield* resolveApiKey(given, "OPENREWARD_API_KEY")
  const values = Object.values(secrets ?? {}).map((one) =>
    Predicate.hasProperty(one, "allowedDomains") ? one.value : one
  )
  if (!values.every(Redacted.isRedacted)) return yield* notRedacted()
  if (secretValues({ apiKey, secrets }).some((value) => value !== "" && value.length < shortestSecret)) {
    yield* Effect.logWarning(`A secret of under ${shortestSecret} characters is not removed from a server's replies.`)
  }
  return { apiKey, secrets }
})
