import { Context, type Effect, type Redacted, type Scope } from "effect"
import type { EnvironmentError } from "./errors.ts"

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

/** What a server or its environment is given, and what is removed from its replies. */
export interface Credentials {
  /** Sent as `X-API-Key` with every request. The default is `OPENREWARD_API_KEY`; null sends none. */
  readonly apiKey?: Redacted.Redacted | null | undefined
  /** Handed to the environment when a session is created. */
  readonly secrets?: Readonly<Record<string, Secret>> | undefined
}

/** One server, for as long as a scope lasts. */
export interface Lease extends Credentials {
  /** The server's base URL, without a final slash, a user or a password. */
  readonly url: string
  /** For HTTP's basic authentication. */
  readonly login?: { readonly user: string; readonly password: Redacted.Redacted } | undefined
  /** The hosted `owner/name`, if `url` is the platform's. */
  readonly deployment?: string | undefined
  /** Secrets that the server holds already. They are not sent, but are removed from its replies. */
  readonly hidden?: ReadonlyArray<Redacted.Redacted> | undefined
  /** True once the server is known to have ended, with its sessions. Nothing more is sent to `url`. */
  readonly isGone?: (() => boolean) | undefined
}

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
>()("effect-grpo/Endpoint") {}
