/** Why one attempt at a request failed. It keeps no request, response or cause, since those hold credentials. */
import { EnvironmentError } from "@effect-grpo/core"
import { Duration, Effect } from "effect"

export interface Fault {
  readonly error: EnvironmentError
  /** The network broke or the server is busy, so another attempt may work. */
  readonly transient?: boolean
  /** The server has certainly not acted on the request. */
  readonly untouched?: boolean
  /** The server says that it is still starting, which only a deadline cuts short. */
  readonly starting?: boolean
  /** Nothing came before the deadline. */
  readonly late?: boolean
  readonly status?: number
  /** The server's own explanation, scrubbed. */
  readonly detail?: string | undefined
  /** In milliseconds. */
  readonly retryAfter?: number | undefined
}

/** A request, for messages. Both parts are scrubbed. */
export interface Target {
  /** Such as `GET http://host/health`. */
  readonly name: string
  readonly server: string
}

export const orError = <A, R>(effect: Effect.Effect<A, Fault, R>): Effect.Effect<A, EnvironmentError, R> =>
  Effect.mapError(effect, ({ error }) => error)

const unreachable = ({ name, server }: Target, why: string): EnvironmentError =>
  new EnvironmentError({
    reason: "Unreachable",
    message: `Could not reach the environment: ${name} failed (${why}).`,
    remedy: `Check that an ORS server is running at ${server}.`
  })

const neverConnected = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "ERR_PROXY_TUNNEL"])

/** `why` is the system's error code, where there is one. */
export const broken = (target: Target, why: string): Fault => ({
  error: unreachable(target, why),
  transient: !/CERT|SSL|TLS/.test(why),
  untouched: neverConnected.has(why)
})

export const late = (target: Target, milliseconds: number): Fault => ({
  error: unreachable(target, `no answer within ${Duration.format(Duration.millis(milliseconds))}`),
  late: true
})

export const notOrs = ({ name }: Target, problem: string): Fault => ({
  error: new EnvironmentError({
    reason: "Protocol",
    message: `${name} gave an answer that is not ORS: ${problem}`,
    remedy: "Check that the URL is an ORS server's."
  })
})

export const tooLarge = ({ name }: Target, problem: string): Fault => ({
  error: new EnvironmentError({
    reason: "TooLarge",
    message: `${name} gave an answer ${problem}.`,
    remedy: "Make the environment send less. A program can raise the sizes with the `limits` option."
  })
})

const busy = new Set([408, 429, 502, 503, 504])

const byStatus = (status: number): Pick<EnvironmentError, "reason" | "remedy"> => {
  if (status === 401 || status === 403) return { reason: "Unauthorized", remedy: "Check the API key." }
  if (status < 400) {
    return {
      reason: "Refused",
      remedy: "Only a 307 or 308 within one origin is followed: give the server's final URL."
    }
  }
  if (status === 404 || status === 410) {
    return { reason: "NotFound", remedy: "Check the environment's address, and that its server has not restarted." }
  }
  if (busy.has(status)) {
    return { reason: "Unreachable", remedy: "The server is busy or down: try later, or play fewer episodes at once." }
  }
  return { reason: status === 500 ? "Setup" : "Refused", remedy: "Read the environment server's log." }
}

export const refused = (
  { name }: Target,
  status: number,
  detail: string | undefined,
  retryAfter: number | undefined,
  starting: boolean
): Fault => ({
  error: new EnvironmentError({
    ...byStatus(status),
    message: `${name} answered ${status}${detail ? `: ${detail}` : "."}`
  }),
  status,
  detail,
  retryAfter,
  starting,
  transient: busy.has(status),
  // A gateway also answers 503 when it loses a request that it has passed on. It does not then invite another.
  untouched: starting || status === 408 || status === 429 || (status === 503 && retryAfter !== undefined)
})
