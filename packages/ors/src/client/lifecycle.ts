/** How a session is made and unmade. Each request here is safe to repeat. */
import { Json } from "@effect-grpo/core"
import type { TaskAddress } from "@effect-grpo/core/internal"
import { Effect, Fiber, Option, Predicate, Result, type Scope } from "effect"
import type { Connection, Request } from "./connection.ts"
import { secretsField, secretsHeader } from "./credentials.ts"
import type { Fault } from "./Fault.ts"
import { retry } from "./retry.ts"

export type SessionHeaders = { readonly "x-session-id": string }

/** What has been learnt about one server. */
export interface ServerTraits {
  refusesSecretsField?: boolean
  listsTaskTools?: boolean
  hasMessages?: boolean
}

const sidIn = (text: string): string | undefined => {
  const reply = Option.getOrNull(Result.getSuccess(Json.parse(text)))
  const sid = Json.isObject(reply) ? reply.get("sid") : undefined
  return Predicate.isString(sid) ? sid : undefined
}

/** Servers stream the id as `task_id`; the specification has them answer `{sid}`, which wins when present. */
const requestId = (connection: Connection, secrets: boolean): Effect.Effect<string, Fault> => {
  const request: Request = {
    method: "POST",
    path: "/create_session",
    headers: secrets ? secretsHeader(connection.lease) : {}
  }
  const { deadlines, retries } = connection.settings
  return retry(retries, deadlines.setup, (timeLeft) =>
    connection.within(request, timeLeft)(connection.events(request))
  ).pipe(
    Effect.flatMap(({ data, ending, taskId }) => {
      const id = ending === "end" ? (sidIn(data) ?? taskId) : undefined
      // The id goes back in a header, where Node throws on anything but plain text.
      return id !== undefined && /^[ -~]{1,1024}$/.test(id)
        ? Effect.succeed(id)
        : Effect.fail(connection.notOrs(request, data))
    })
  )
}

const notify = (connection: Connection, path: string, headers: SessionHeaders): Effect.Effect<void, Fault> =>
  retry(connection.settings.retries, connection.settings.deadlines.contact, (timeLeft) =>
    connection.send({ method: "POST", path, headers }, timeLeft)
  )

/** An id that lasts as long as the scope. The platform holds a server for each. */
export const acquireId = (
  connection: Connection,
  secrets: boolean
): Effect.Effect<SessionHeaders, Fault, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.map(requestId(connection, secrets), (id) => ({ "x-session-id": id })),
    (headers) => Effect.ignore(notify(connection, "/delete_session", headers)),
    { interruptible: true }
  )

/**
 * No one request gives secrets to both kinds of server: `ors-sdk` reads only the body, and `openreward` reads only the
 * header and refuses the body's field. The platform never gets that field, which could bypass its placeholders.
 */
const create = (
  connection: Connection,
  traits: ServerTraits,
  headers: SessionHeaders,
  { envName, index, split }: TaskAddress,
  abandoned: () => boolean
): Effect.Effect<void, Fault> => {
  const { lease, settings } = connection
  let mayExist = false
  const attempt = (timeLeft: number): Effect.Effect<void, Fault> => {
    const secrets = lease.deployment !== undefined || traits.refusesSecretsField ? undefined : secretsField(lease)
    const body = { env_name: envName || undefined, split, index, secrets }
    const request: Request = { method: "POST", path: "/create", headers: { ...headers, ...secretsHeader(lease) }, body }
    return Effect.catch(connection.send(request, timeLeft), (fault) => {
      // An earlier attempt worked, and its answer was lost. The prompt will show if this one's explanation was lost too.
      if (mayExist && fault.status === 400 && /already exists|^$/i.test(fault.detail ?? "")) return Effect.void
      if (fault.status === 422 && secrets !== undefined) {
        traits.refusesSecretsField = true
        return attempt(timeLeft)
      }
      mayExist ||= !fault.untouched
      return Effect.fail(fault)
    })
  }
  return retry(settings.retries, settings.deadlines.setup, attempt, () => !abandoned())
}

/** Creates the episode, pings it while the scope is open, and deletes it however that closes. */
export const acquireEpisode = Effect.fnUntraced(function* (
  connection: Connection,
  traits: ServerTraits,
  headers: SessionHeaders,
  task: TaskAddress
): Effect.fn.Return<void, Fault, Scope.Scope> {
  const { deadlines, pingInterval } = connection.settings
  let abandoned = false
  const remove = Effect.catch(notify(connection, "/delete", headers), ({ error }) =>
    error.reason === "NotFound" || connection.lease.isGone?.()
      ? Effect.void
      : Effect.logWarning(`A session may be left open. ${error.message}`)
  )
  // An interrupted create is left to finish: a delete that overtook it would leave the session behind.
  const creating = yield* Effect.acquireRelease(
    Effect.forkDetach(create(connection, traits, headers, task, () => abandoned)),
    (fiber) =>
      Effect.sync(() => (abandoned = true)).pipe(
        Effect.andThen(Effect.timeoutOption(Fiber.await(fiber), deadlines.contact)),
        Effect.andThen(Fiber.interrupt(fiber)),
        Effect.andThen(remove)
      )
  )
  // A lost ping is harmless, and a lost session shows in the next request.
  const ping = connection.send({ method: "POST", path: "/ping", headers }, deadlines.contact)
  yield* Effect.ignore(ping).pipe(Effect.delay(pingInterval), Effect.forever, Effect.forkScoped)
  yield* Fiber.join(creating)
})
