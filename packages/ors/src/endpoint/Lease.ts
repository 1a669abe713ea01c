import type { Redacted } from "effect"

/** One task on a server. */
export interface TaskAddress {
  /** Empty for a hosted deployment's default environment. */
  readonly envName: string
  readonly split: string
  readonly index: number
}

/** A hosted environment gets a placeholder, which the platform replaces only in requests to `allowedDomains`. */
export type Secret =
  | Redacted.Redacted
  | { readonly value: Redacted.Redacted; readonly allowedDomains: ReadonlyArray<string> }

export interface Credentials {
  /** Sent as `X-API-Key` with every request. The default is `OPENREWARD_API_KEY`; null sends none. */
  readonly apiKey?: Redacted.Redacted | null | undefined
  /** Handed to the environment when a session is created. */
  readonly secrets?: Readonly<Record<string, Secret>> | undefined
}

export interface Lease extends Credentials {
  /** The server's base URL, without a final slash, a user or a password. */
  readonly url: string
  /** For HTTP's basic authentication. */
  readonly login?: { readonly user: string; readonly password: Redacted.Redacted } | undefined
  /** The hosted `owner/name`, if `url` is the platform's. */
  readonly deployment?: string | undefined
}
