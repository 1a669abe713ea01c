/** How long the client waits, how often it tries, and how much it accepts. */
import type { InputError } from "@effect-grpo/core"
import { count, milliseconds } from "@effect-grpo/core/internal"
import { type Duration, Effect } from "effect"

/** Each covers a request with all its retries. */
export interface Deadlines {
  /** For listing environments, which is the first contact, and for pings and deletes. Default: 10 seconds. */
  readonly contact?: Duration.Input | undefined
  /** For listing splits, tasks and shared tools. Default: 2 minutes. */
  readonly request?: Duration.Input | undefined
  /** For each request that waits on a session's set-up. Default: 30 minutes. */
  readonly setup?: Duration.Input | undefined
  /** For a tool call, after which the model is told that it timed out. Default: 10 minutes. */
  readonly call?: Duration.Input | undefined
  /** A running call whose stream is silent for this long is resumed. Default: 30 seconds. */
  readonly silence?: Duration.Input | undefined
}

/** How a request that may be repeated is repeated. */
export interface Retries {
  /** The most times that one request is sent. Default: 8. */
  readonly attempts?: number | undefined
  /** The first pause. It doubles each time, up to 10 seconds. Default: 100 ms. */
  readonly pause?: Duration.Input | undefined
  /** The most time that one request spends in pauses, those of `Retry-After` included. Default: 2 minutes. */
  readonly patience?: Duration.Input | undefined
}

/** In bytes on the wire. */
export interface Limits {
  /** A call's result, a prompt or a list of tasks. Default: 256 MiB. */
  readonly result?: number | undefined
  /** A list of tools. Default: 16 MiB. */
  readonly toolList?: number | undefined
  /** A call's arguments. Default: 16 MiB. */
  readonly request?: number | undefined
}

/** How patient the client is, and how much it accepts. */
export interface ClientOptions {
  readonly deadlines?: Deadlines | undefined
  readonly retries?: Retries | undefined
  readonly limits?: Limits | undefined
  /** Default: 10 seconds. */
  readonly pingInterval?: Duration.Input | undefined
}

/** Every time is in milliseconds. */
export interface Settings {
  readonly deadlines: Readonly<Record<keyof Deadlines, number>>
  readonly retries: Readonly<Record<keyof Retries, number>>
  readonly limits: Readonly<Record<keyof Limits, number>>
  readonly pingInterval: number
}

const mebibyte = 2 ** 20
export const defaultRequestBytes = 16 * mebibyte

export const resolveSettings = ({
  deadlines = {},
  limits = {},
  pingInterval = "10 seconds",
  retries = {}
}: ClientOptions): Effect.Effect<Settings, InputError> =>
  Effect.all({
    deadlines: Effect.all({
      contact: milliseconds("deadlines.contact", deadlines.contact ?? "10 seconds"),
      request: milliseconds("deadlines.request", deadlines.request ?? "2 minutes"),
      setup: milliseconds("deadlines.setup", deadlines.setup ?? "30 minutes"),
      call: milliseconds("deadlines.call", deadlines.call ?? "10 minutes"),
      silence: milliseconds("deadlines.silence", deadlines.silence ?? "30 seconds")
    }),
    retries: Effect.all({
      attempts: count("retries.attempts", retries.attempts ?? 8),
      pause: milliseconds("retries.pause", retries.pause ?? 100),
      patience: milliseconds("retries.patience", retries.patience ?? "2 minutes")
    }),
    limits: Effect.all({
      result: count("limits.result", limits.result ?? 256 * mebibyte),
      toolList: count("limits.toolList", limits.toolList ?? 16 * mebibyte),
      request: count("limits.request", limits.request ?? defaultRequestBytes)
    }),
    pingInterval: milliseconds("pingInterval", pingInterval)
  })
