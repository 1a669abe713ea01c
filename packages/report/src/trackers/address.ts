import { InputError } from "@effect-grpo/core"
import { Effect } from "effect"

/** The URL without a final slash. No message quotes it, since a mistyped one can hold a secret. */
export const baseUrl = (tracker: string, text: string, credentials: string): Effect.Effect<string, InputError> => {
  const url = URL.parse(text)
  const isPlain =
    url && /^https?:$/.test(url.protocol) && `${url.username}${url.password}${url.search}${url.hash}` === ""
  return isPlain && !url.pathname.includes("@")
    ? Effect.succeed(url.origin + url.pathname.replace(/\/+$/, ""))
    : Effect.fail(
        new InputError({
          message: `The address of ${tracker} is not a plain http or https URL.`,
          remedy: `Write it like http://127.0.0.1:5000, and put any credentials in ${credentials}.`
        })
      )
}
