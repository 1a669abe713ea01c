/**
 * A tool's result is data. If a web page in it could spell `<|im_start|>`, it could forge a turn, so control tokens
 * there are encoded as ordinary text. The template's own are told apart by marking the results' before it runs.
 */
import type { ChatError, Message } from "@effect-grpo/core"
import { Effect, type Result } from "effect"
import { randomBytes } from "node:crypto"
import type { Tokenizer } from "./Tokenizer.ts"

type Messages = ReadonlyArray<Message>

/** Random, so that no text holds it, and alphanumeric, so that no template changes it. It never reaches the tokens. */
const mark = `m${randomBytes(16).toString("hex")}`

/** Encodes what `render` makes of the messages. */
export type ResultEncoder = (
  messages: Messages,
  render: (marked: Messages) => Result.Result<string, ChatError>
) => Effect.Effect<ReadonlyArray<number>, ChatError>

export const resultEncoder = (tokenizer: Tokenizer): ResultEncoder => {
  const controls = tokenizer.controls.filter((control) => control.length > 1).sort((a, b) => b.length - a.length)
  const anyControl = controls.map((control) => RegExp.escape(control)).join("|") || "(?!)"
  const firstCharacters = new RegExp(`(?=${anyControl}).`, "gsu")
  const atControls = new RegExp(`(${anyControl})`, "u")

  const marked = (message: Message): Message =>
    message.role === "tool"
      ? { ...message, content: message.content.replaceAll(firstCharacters, `$&${mark}`) }
      : message

  const encode = (text: string): ReadonlyArray<number> => {
    const runs: Array<ReadonlyArray<number>> = []
    let ordinary = ""
    for (const piece of text.split(atControls)) {
      if (piece.includes(mark))
        runs.push(tokenizer.encode(ordinary), tokenizer.encodeLiterally(piece.replaceAll(mark, "")))
      ordinary = piece.includes(mark) ? "" : ordinary + piece
    }
    return [...runs.flat(), ...tokenizer.encode(ordinary)]
  }
  return (messages, render) => Effect.map(Effect.fromResult(render(messages.map(marked))), encode)
}
