/** Uploads a folder to a model repository on the hub. */
import { InputError } from "@effect-grpo/core"
import { makeScrub, messageOf, quote } from "@effect-grpo/core/internal"
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { Effect, Option, Predicate, Redacted, Schema } from "effect"
import { openAsBlob } from "node:fs"
import { readdir } from "node:fs/promises"
import { join, relative, sep } from "node:path"
import { isHubId } from "./repository.ts"
import { readSettings } from "./Settings.ts"

/** An upload was refused or failed, or would have made files public that were not meant to be. */
export class PushError extends Schema.TaggedError<PushError>()("PushError", {
  reason: Schema.Literals(["Unauthorized", "Public", "Offline", "Failed"]),
  message: Schema.String,
  remedy: Schema.String
}) {}

/** Who may see the upload. */
export interface PushOptions {
  /** Without it, a new repository is private, and one that is already public is refused. */
  readonly public?: boolean | undefined
}

const getToken = "Set HF_TOKEN to a token that may write there, or run hf auth login."

const accessTo = Effect.fnUntraced(function* (repository: string) {
  if (!isHubId(repository))
    return yield* new InputError({
      message: `"${quote(repository)}" is not a repository's name.`,
      remedy: "Write it as OWNER/NAME."
    })
  const { endpoint, offline, token } = yield* Effect.provide(readSettings, NodeFileSystem.layer)
  if (offline)
    return yield* new PushError({
      reason: "Offline",
      message: "HF_HUB_OFFLINE is set, so nothing is uploaded.",
      remedy: "Unset it."
    })
  if (Option.isNone(token))
    return yield* new PushError({
      reason: "Unauthorized",
      message: "An upload needs a token, and there is none.",
      remedy: getToken
    })
  return { hubUrl: endpoint, accessToken: Redacted.value(token.value) }
})

/** Finds what would stop `push` without a request, before its files are made. */
export const checkPush = (repository: string): Effect.Effect<void, InputError | PushError> =>
  Effect.asVoid(accessTo(repository))

const filesIn = async (folder: string): Promise<Array<{ path: string; content: Blob }>> => {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true })
  const paths = entries.filter((entry) => entry.isFile()).map(({ name, parentPath }) => join(parentPath, name))
  return Promise.all(
    paths
      .sort()
      .map(async (path) => ({ path: relative(folder, path).replaceAll(sep, "/"), content: await openAsBlob(path) }))
  )
}

const statusOf = (error: unknown): unknown => Predicate.hasProperty(error, "statusCode") && error.statusCode

/** Adds every file of the folder in one commit, and gives the repository's URL. It creates the repository if need be. */
export const push = Effect.fn("Hub.push")(function* (
  folder: string,
  repository: string,
  { public: isPublic = false }: PushOptions = {}
): Effect.fn.Return<string, InputError | PushError> {
  const access = yield* accessTo(repository)
  const attempt = <A>(run: (signal: AbortSignal) => Promise<A>): Effect.Effect<A, PushError> =>
    Effect.tryPromise({
      try: run,
      catch: (error) => {
        // The URL of a large file's upload is signed.
        const why = quote(makeScrub([access.accessToken])(messageOf(error)).replace(/\.? URL: .*/s, ""))
        const message = `Cannot upload ${folder} to ${repository} on ${access.hubUrl}: ${why}.`
        return statusOf(error) === 401 || statusOf(error) === 403
          ? new PushError({ reason: "Unauthorized", message, remedy: getToken })
          : new PushError({
              reason: "Failed",
              message,
              remedy: "Check the folder, the network and the repository's name, and try again."
            })
      }
    })

  const files = yield* attempt(() => filesIn(folder))
  const { createRepo, modelInfo, uploadFiles } = yield* Effect.promise(() => import("@huggingface/hub"))
  const repo = { type: "model", name: repository } as const
  const isPrivate = yield* attempt(() =>
    createRepo({ ...access, repo, visibility: isPublic ? "public" : "private" }).then(
      () => !isPublic,
      async (error: unknown) => {
        if (statusOf(error) !== 409) throw error
        return (await modelInfo({ ...access, name: repository })).private
      }
    )
  )
  if (!isPrivate && !isPublic) {
    const remedy = "Add --public to upload there all the same, or name another repository."
    return yield* new PushError({
      reason: "Public",
      message: `${repository} exists and is public, so nothing was uploaded.`,
      remedy
    })
  }
  if (isPrivate && isPublic)
    yield* Effect.logWarning(`${repository} exists and is private. It stays so until you change its settings.`)
  yield* attempt((abortSignal) =>
    uploadFiles({ ...access, repo, files, abortSignal, commitTitle: "Upload from effect-grpo" })
  )
  return `${access.hubUrl}/${repository}`
})
