/** Cuts long tool results. Both ends are kept, since a program's error comes last. */
import type { Message } from "./schema/messages.ts"

type Messages = ReadonlyArray<Message>

const marker = (missing: number): string => `\n[... ${missing} characters cut ...]\n`

/** Moves a cut off the middle of a surrogate pair. */
const boundary = (text: string, at: number): number => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at)

/** Keeps about `kept` characters, and marks the gap. A text that the marker would not shorten stays whole. */
export const shorten = (text: string, kept: number): string => {
  if (text.length <= kept) return text
  const from = boundary(text, Math.ceil(0.75 * kept))
  const to = boundary(text, text.length - Math.floor(0.25 * kept))
  const gap = marker(to - from)
  return gap.length < to - from ? text.slice(0, from) + gap + text.slice(to) : text
}

export const shortenResults = (messages: Messages, kept: number): Messages =>
  messages.map((message) =>
    message.role === "tool" ? { ...message, content: shorten(message.content, kept) } : message
  )
