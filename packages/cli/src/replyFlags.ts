/** `--on-reply` and its companions, which together are the one setting `onReply`. */
import { InputError, Json } from "@effect-grpo/core"
import type { Grpo } from "@effect-grpo/train"
import { Effect, Record, Result } from "effect"
import { Flag } from "effect/cli"
import { maybe, text, type Values } from "./flags.ts"

export const reply = {
  action: maybe(
    Flag.Literals("on-reply", ["end", "nudge", "call"]),
    "What a turn without a call does: end the episode (default), nudge the model, or call --on-reply-tool"
  ),
  message: maybe(text("on-reply-message", "TEXT"), "The nudge (default: it asks for a call)"),
  limit: maybe(Flag.Int("on-reply-limit"), "The most nudges in an episode (default: 2)"),
  tool: maybe(text("on-reply-tool", "NAME"), "The tool that a reply calls"),
  arguments: maybe(text("on-reply-arguments", "JSON"), "That call's arguments (default: {})")
}

const actionOf = { message: "nudge", limit: "nudge", tool: "call", arguments: "call" } as const

/** A companion flag implies its action. */
export const toOnReply = Effect.fnUntraced(function* (
  flags: Values<typeof reply>
): Effect.fn.Return<Grpo.Settings["onReply"], InputError> {
  const given = Record.keys(actionOf).filter((name) => flags[name] !== undefined)
  const action = flags.action ?? (given[0] && actionOf[given[0]])
  const stray = given.find((name) => actionOf[name] !== action)
  if (stray !== undefined) {
    return yield* new InputError({
      message: `--on-reply-${stray} is for --on-reply ${actionOf[stray]}, not ${action}.`,
      remedy: "Give the flags of one action only."
    })
  }
  if (action === "nudge") return { action, message: flags.message, limit: flags.limit }
  if (action !== "call") return action && { action }

  if (flags.tool === undefined) {
    return yield* new InputError({
      message: "A reply is set to call a tool, but none is named.",
      remedy: "Add --on-reply-tool NAME."
    })
  }
  const values = Result.getOrNull(Json.parse(flags.arguments ?? "{}"))
  if (Json.isObject(values)) return { action, tool: flags.tool, arguments: values }
  return yield* new InputError({
    message: "--on-reply-arguments is not a JSON object.",
    remedy: `Write it like '{"summary": "done"}'.`
  })
})
