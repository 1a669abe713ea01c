/** Where the client unwraps credentials: to send them, and to find them again in a reply. */
import { Json } from "@effect-grpo/core"
import { type Lease, makeScrub, redactedMark, type Scrub, secretValue, secretValues } from "@effect-grpo/core/internal"
import { Predicate, Record, Redacted } from "effect"

type Headers = Readonly<Record<string, string>>

const base64 = (text: string): string => Buffer.from(text).toString("base64")

/** For every request. */
export const authHeaders = ({ apiKey, login }: Lease): Headers => ({
  ...(apiKey && { "x-api-key": Redacted.value(apiKey) }),
  ...(login && { authorization: `Basic ${base64(`${login.user}:${Redacted.value(login.password)}`)}` })
})

/** As servers built on `ors-sdk` read them, in the body of `/create`. Undefined when there are none. */
export const secretsField = ({ secrets = {} }: Lease): Readonly<Record<string, string>> | undefined =>
  Record.isEmptyRecord(secrets) ? undefined : Record.map(secrets, secretValue)

/** As servers built on `openreward` read them. */
export const secretsHeader = ({ deployment, secrets = {} }: Lease): Headers => {
  if (Record.isEmptyRecord(secrets)) return {}
  const entries = Record.map(secrets, (secret) => ({
    value: secretValue(secret),
    allowed_domains: Redacted.isRedacted(secret) ? deployment && [] : secret.allowedDomains
  }))
  return { "x-secrets": base64(JSON.stringify(entries)) }
}

/** Whole headers are listed too, so that an echo of one leaves no fragment. A login without a password is a token. */
export const scrubFor = (lease: Lease): Scrub =>
  makeScrub([
    ...secretValues(lease),
    ...(lease.hidden ?? []).map(Redacted.value),
    ...Object.values({ ...authHeaders(lease), ...secretsHeader(lease) }),
    ...(lease.login ? [Redacted.value(lease.login.password) || lease.login.user] : [])
  ])

/** Scrubs a decoded reply. The keys and numbers of a record are the protocol's; those of lossless JSON are data. */
export const scrubDeep = <A>(scrub: Scrub, reply: A): A => {
  const visit = (value: unknown, isData: boolean): unknown => {
    if (Predicate.isString(value)) return scrub(value)
    if (Array.isArray(value)) return value.map((item) => visit(item, isData))
    if (Json.isObject(value)) return new Map(Array.from(value, ([key, item]) => [scrub(key), visit(item, true)]))
    if (value instanceof Json.Numeral || Predicate.isNumber(value)) {
      return isData && scrub(Json.stringify(value)).includes(redactedMark) ? redactedMark : value
    }
    return Predicate.isObject(value) ? Record.map(value, (item) => visit(item, false)) : value
  }
  return visit(reply, false) as A
}
