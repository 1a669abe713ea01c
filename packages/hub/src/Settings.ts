/** The variables of Python's `huggingface_hub`, with the same meanings. */
import { expandHome } from "@effect-grpo/core/internal"
import { InputError } from "@effect-grpo/core"
import { Config, Duration, Effect, FileSystem, Option, Redacted } from "effect"
import { join } from "node:path"

export interface Settings {
  /** Without a trailing slash. */
  readonly endpoint: string
  readonly cache: string
  readonly token: Option.Option<Redacted.Redacted>
  readonly offline: boolean
  /** How long to wait for a revision or a listing. */
  readonly metadataTimeout: Duration.Duration
  /** How long a download may be silent. */
  readonly downloadTimeout: Duration.Duration
}

const path = (name: string, fallback: string): Config.Config<string> =>
  Config.String(name).pipe(Config.withDefault(fallback), Config.map(expandHome))

const seconds = (name: string, fallback: number): Config.Config<Duration.Duration> =>
  Config.Finite(name).pipe(Config.withDefault(fallback), Config.map(Duration.seconds))

const readEndpoint = Effect.gen(function* () {
  const url = URL.parse(yield* Config.String("HF_ENDPOINT").pipe(Config.withDefault("https://huggingface.co")))
  if (url !== null && /^https?:$/.test(url.protocol) && url.username + url.password === "")
    return (url.origin + url.pathname).replace(/\/+$/, "")
  return yield* new InputError({
    message: "HF_ENDPOINT is not an http or https URL without a user name or password.",
    remedy: "Set it like https://huggingface.co, and put credentials in HF_TOKEN."
  })
})

/** `HF_TOKEN`, or else the token that `hf auth login` saved. */
const readToken = Effect.fnUntraced(function* (home: string) {
  const fs = yield* FileSystem.FileSystem
  const file = yield* path("HF_TOKEN_PATH", join(home, "token"))
  const given = yield* Config.option(Config.Redacted("HF_TOKEN"))
  const text = Option.isSome(given)
    ? Redacted.value(given.value)
    : yield* Effect.orElseSucceed(fs.readFileString(file), () => "")
  const token = text.trim()
  if (token === "") return Option.none()
  // fetch quotes a header that it rejects, so a bad token must never reach it.
  if (/^[!-~]+$/.test(token)) return Option.some(Redacted.make(token))
  return yield* new InputError({
    message: `The token in ${Option.isSome(given) ? "HF_TOKEN" : file} holds a space or a character that no token has.`,
    remedy: "Copy the token again, on one line."
  })
})

export const readSettings: Effect.Effect<Settings, InputError, FileSystem.FileSystem> = Effect.gen(function* () {
  const home = yield* path("HF_HOME", join(yield* path("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
  return {
    endpoint: yield* readEndpoint,
    cache: yield* path("HF_HUB_CACHE", join(home, "hub")),
    token: yield* readToken(home),
    offline: /^(1|on|yes|true)$/i.test(yield* Config.String("HF_HUB_OFFLINE").pipe(Config.withDefault(""))),
    metadataTimeout: yield* seconds("HF_HUB_ETAG_TIMEOUT", 10),
    downloadTimeout: yield* seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30)
  }
}).pipe(
  Effect.catchTag("ConfigError", (error) =>
    Effect.fail(
      new InputError({
        message: `A hub setting is not valid: ${error.message.replace(/\s+/g, " ")}`,
        remedy: "Correct the variable, or unset it."
      })
    )
  )
)
