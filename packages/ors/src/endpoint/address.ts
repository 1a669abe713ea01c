/** Reads what a user gives as an address. No message quotes it: a mistyped one can still hold a secret. */
import { InputError } from "@effect-grpo/core"
import type { Lease } from "@effect-grpo/core/internal"
import { Effect, Redacted } from "effect"
import { unescape } from "node:querystring"

const refuse = (message: string, remedy: string): Effect.Effect<never, InputError> =>
  Effect.fail(new InputError({ message, remedy }))

/** An owner has no dot, so that `example.com/gym` is taken for a mistyped URL and not sent to the platform. */
export const isHostedName = (text: string): boolean => /^(?!localhost\/)\w[\w-]*\/\w[\w.-]*$/.test(text)

export const parseUrl = (text: string): Effect.Effect<Pick<Lease, "url" | "login">, InputError> => {
  const url = URL.parse(text)
  if (url === null || !["http:", "https:"].includes(url.protocol)) {
    return refuse(
      "The environment's address is not an http or https URL.",
      /\.[jt]s$/.test(text)
        ? "Serve that module with effect-grpo serve, and give the URL that it prints."
        : "Write it like http://127.0.0.1:8080, or name one hosted environment as owner/name."
    )
  }
  // An unescaped / or # in a password ends the host early, and leaves the rest of the password behind it.
  if (url.search !== "" || url.hash !== "" || url.pathname.includes("@")) {
    return refuse(
      "The environment's URL has a query, a fragment or an @ in its path.",
      "Remove it, or percent-encode the password. Pass other credentials as an API key or as secrets."
    )
  }
  const login = { user: unescape(url.username), password: Redacted.make(unescape(url.password)) }
  return Effect.succeed({
    url: url.origin + url.pathname.replace(/\/+$/, ""),
    login: url.username === "" && url.password === "" ? undefined : login
  })
}
