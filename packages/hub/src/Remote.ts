/** One repository on the hub, over HTTP. Errors are built afresh: a request holds the token. */
import { ModelFilesError } from "@effect-grpo/core"
import { Clock, type Duration, Effect, Option, Schema, type Scope, Stream } from "effect"
import { HttpClient, HttpClientRequest, type HttpClientResponse } from "effect/http"
import { type Entry, type Listing, Sha1, Sha256 } from "./Listing.ts"
import { rateLimited } from "./retrying.ts"
import type { Settings } from "./Settings.ts"

export interface Body {
  /** Where in the file `bytes` start: 0 when the server ignores ranges. */
  readonly offset: number
  readonly bytes: Stream.Stream<Uint8Array, ModelFilesError>
}

export interface Remote {
  readonly commitOf: (revision: string) => Effect.Effect<string, ModelFilesError>
  readonly list: (commit: string) => Effect.Effect<Listing, ModelFilesError>
  readonly fetch: (commit: string, name: string, offset: number) => Effect.Effect<Body, ModelFilesError, Scope.Scope>
}

const Revision = Schema.Struct({ sha: Sha1 })
const TreePage = Schema.Array(
  Schema.Struct({
    type: Schema.String,
    path: Schema.String,
    oid: Sha1,
    size: Schema.optional(Schema.Int),
    lfs: Schema.optional(Schema.NullOr(Schema.Struct({ oid: Schema.String, size: Schema.Int }))),
    xetHash: Schema.optional(Schema.NullOr(Schema.String))
  })
)
const isSha256 = Schema.is(Sha256)

export const make = Effect.fnUntraced(function* (
  id: string,
  settings: Settings
): Effect.fn.Return<Remote, never, HttpClient.HttpClient> {
  const { downloadTimeout, endpoint, metadataTimeout, token } = settings
  const client = HttpClient.withScope(yield* HttpClient.HttpClient)

  const network = (what: string, cause: string): ModelFilesError =>
    new ModelFilesError({
      reason: "Network",
      message: `Could not fetch ${what} from ${endpoint}: ${cause}.`,
      remedy: "Check the network and HF_ENDPOINT, then run again; downloads resume."
    })

  // The hub answers 401 for a model that does not exist, too.
  const refused = (what: string): ModelFilesError =>
    new ModelFilesError({
      reason: "Unauthorized",
      message: `${endpoint} refused ${what}: the model is gated or private, or does not exist.`,
      remedy: Option.isSome(token)
        ? "Check the id, and that your token is valid and its account has accepted the model's terms."
        : "Check the id; for a gated or private model, set HF_TOKEN."
    })

  const statusError = (what: string, status: number): ModelFilesError => {
    if (status === 401 || status === 403) return refused(what)
    if (status !== 404) return network(what, `it answered with status ${status}`)
    return new ModelFilesError({
      reason: "NotFound",
      message: `${endpoint} does not have ${what}.`,
      remedy: "Check the model's id and revision."
    })
  }

  const within =
    (timeout: Duration.Duration, what: string) =>
    <A, R>(effect: Effect.Effect<A, ModelFilesError, R>): Effect.Effect<A, ModelFilesError, R> =>
      Effect.timeoutOrElse(effect, {
        duration: timeout,
        orElse: () => Effect.fail(network(what, "it did not answer in time"))
      })

  /** Only the endpoint's own origin gets the token; fetch drops it when a redirect leaves that origin. */
  const get = Effect.fnUntraced(function* (
    url: URL,
    what: string,
    headers: Readonly<Record<string, string>> = {}
  ): Effect.fn.Return<HttpClientResponse.HttpClientResponse, ModelFilesError, Scope.Scope> {
    const request = HttpClientRequest.get(url, { headers })
    const isTrusted = Option.isSome(token) && url.origin === new URL(endpoint).origin
    const response = yield* client
      .execute(isTrusted ? HttpClientRequest.bearerToken(request, token.value) : request)
      .pipe(
        Effect.provideService(HttpClient.TracerDisabledWhen, () => true),
        Effect.mapError(() => network(what, "it could not be reached"))
      )
    if (response.status === 429) return yield* rateLimited(endpoint, response.headers, yield* Clock.currentTimeMillis)
    return response.status === 200 || response.status === 206 ? response : yield* statusError(what, response.status)
  })

  const getJson = <A>(
    url: URL,
    what: string,
    schema: Schema.Codec<A, unknown>
  ): Effect.Effect<{ readonly body: A; readonly next: URL | null }, ModelFilesError> =>
    Effect.gen(function* () {
      const response = yield* get(url, what)
      const body = yield* response.json.pipe(
        Effect.flatMap(Schema.decodeUnknownEffect(schema)),
        Effect.mapError(() => network(what, "its answer is not that of a model hub"))
      )
      const link = /<([^>]+)>;\s*rel="next"/.exec(response.headers.link ?? "")?.[1]
      return { body, next: link === undefined ? null : URL.parse(link, url.href) }
    }).pipe(Effect.scoped, within(metadataTimeout, what))

  const api = (path: string): URL => new URL(`${endpoint}/api/models/${id}/${path}`)

  return {
    commitOf: (revision) =>
      getJson(api(`revision/${encodeURIComponent(revision)}`), `${id} at ${revision}`, Revision).pipe(
        Effect.map(({ body }) => body.sha)
      ),

    list: Effect.fnUntraced(function* (commit) {
      const what = `${id} at ${commit}`
      const entries: Array<[string, Entry]> = []
      let url: URL | null = api(`tree/${commit}?recursive=true`)
      while (url !== null) {
        const page: { readonly body: typeof TreePage.Type; readonly next: URL | null } = yield* getJson(
          url,
          what,
          TreePage
        )
        for (const { lfs, oid, path, size = 0, type, xetHash } of page.body) {
          if (type !== "file") continue
          // A listing with its hashes withheld can be neither verified nor kept.
          if (lfs && !isSha256(lfs.oid)) return yield* refused(what)
          entries.push([
            path,
            { size, blob_id: oid, lfs_sha256: lfs?.oid, lfs_size: lfs?.size, xet_hash: xetHash ?? undefined }
          ])
        }
        url = page.next
      }
      return Object.fromEntries(entries)
    }),

    fetch: Effect.fnUntraced(function* (commit, name, offset) {
      const what = `${name} of ${id}`
      const url = new URL(`${endpoint}/${id}/resolve/${commit}/${name.split("/").map(encodeURIComponent).join("/")}`)
      const headers = offset > 0 ? { range: `bytes=${offset}-` } : { "accept-encoding": "identity" }
      const response = yield* get(url, what, headers).pipe(within(downloadTimeout, what))
      const bytes = response.stream.pipe(
        Stream.mapError(() => network(what, "the connection broke")),
        Stream.timeoutOrElse({
          duration: downloadTimeout,
          orElse: () => Stream.fail(network(what, "the download stalled"))
        })
      )
      return { offset: response.status === 206 ? offset : 0, bytes }
    })
  }
})
