/** The only place where the client unwraps credentials. */
import { Record, Redacted } from "effect"
import type { Credentials } from "../Endpoint.ts"

export const keyHeader = ({ apiKey }: Credentials): Readonly<Record<string, string>> =>
  apiKey === undefined ? {} : { "x-api-key": Redacted.value(apiKey) }

export const secretsHeader = ({ secrets = {} }: Credentials): Readonly<Record<string, string>> => {
  if (Object.keys(secrets).length === 0) return {}
  const values = Record.map(secrets, (secret) => ({ value: Redacted.value(secret) }))
  return { "x-secrets": Buffer.from(JSON.stringify(values)).toString("base64") }
}

/** Hides the credentials where a server has echoed them. */
export const redact = (credentials: Credentials, text: string): string =>
  [
    ...Object.values({ ...keyHeader(credentials), ...secretsHeader(credentials) }),
    ...Object.values(credentials.secrets ?? {}).map(Redacted.value)
  ]
    .flatMap((secret) => (secret === "" ? [] : [secret, JSON.stringify(secret).slice(1, -1)]))
    // Longest first, or a secret that contains another would be left half visible.
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "<redacted>"), text)

const longestQuote = 300

/** A server's text, made fit for an error: one short line, without control characters or the credentials. */
export const quote = (credentials: Credentials, text: string): string => {
  const line = redact(credentials, text)
    .replace(/\p{Cc}+/gu, " ")
    .trim()
  return line.length > longestQuote ? `${line.slice(0, longestQuote)}…` : line
}
