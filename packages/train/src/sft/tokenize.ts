/** From rows to tokens and masks. */
import { Chat, ChatError, type TokenRow } from "@effect-grpo/core"
import { digest, FormerEncoding } from "@effect-grpo/core/internal"
import { Effect, Stream } from "effect"
import { formerReading } from "../data/layouts/former.ts"
import type { Conversation, Row } from "./rows.ts"

/** A row with `renderedBy` comes from the tokenizer; the others hold whatever ids the caller gave. */
export type Tokenized = TokenRow & {
  readonly source: string
  readonly renderedBy?: Chat["Service"]
  readonly conversation?: Conversation
}

const refused = (message: string, remedy: string): ChatError => new ChatError({ reason: "Template", message, remedy })

/** Each assistant's turn is one stretch of targets, whichever `Chat` wrote them. */
const maskUntrained = (
  { mask, tokens }: TokenRow,
  { messages, untrained = [] }: Conversation
): Effect.Effect<TokenRow, ChatError> => {
  if (untrained.length === 0) return Effect.succeed({ tokens, mask })
  const turns = messages.flatMap(({ role }, at) => (role === "assistant" ? [at] : []))
  let turn = -1
  const kept = mask.map((bit, at) => {
    if (bit === 1 && mask[at - 1] !== 1) turn++
    return untrained.includes(turns[turn]!) ? 0 : bit
  })
  return turn + 1 === turns.length
    ? Effect.succeed({ tokens, mask: kept })
    : Effect.fail(refused("The template joins two turns, so one cannot be left untrained.", "Make them one message."))
}

const render = (
  chat: Chat["Service"],
  row: Conversation,
  onOmit: (part: string) => void
): Effect.Effect<TokenRow, ChatError> => {
  const { messages, plainText, tools = [], variables } = row
  // Templates refuse an empty conversation, which an episode that failed at set-up leaves behind.
  if (!messages.some(({ role }) => role === "assistant")) return Effect.succeed({ tokens: [], mask: [] })
  if (!plainText)
    return Effect.flatMap(chat.demonstration(messages, tools, { variables, onOmit }), (all) => maskUntrained(all, row))
  const texts = messages.map(({ content }) => content)
  return (
    chat.plainText?.(texts.slice(0, -1).join(""), texts.at(-1)!) ??
    Effect.fail(refused("This Chat cannot encode plain text.", "Give the row as messages, or as tokens."))
  )
}

/** Whatever the template leaves out gets one warning at the end, with a count. */
export const tokenizeAll = Effect.fnUntraced(function* <E, R>(
  rows: Stream.Stream<Row, E, R>,
  noun: "rows" | "held-out rows"
): Effect.fn.Return<ReadonlyArray<Tokenized>, E | ChatError, R | Chat> {
  const omitted = new Map<string, { readonly first: string; count: number }>()
  const tokenize = Effect.fnUntraced(function* (row: Row, index: number): Effect.fn.Return<Tokenized, ChatError, Chat> {
    const source = row.source ?? `${noun === "rows" ? "Row" : "Held-out row"} ${index + 1}`
    if ("tokens" in row) return { tokens: row.tokens, mask: row.mask, source }
    if (row.messages.length === 0) return { tokens: [], mask: [], source }
    const chat = yield* Chat
    const parts = new Set<string>()
    const rendered = yield* Effect.mapError(
      render(chat, row, (part) => parts.add(part)),
      ({ message, reason, remedy }) => new ChatError({ reason, remedy, message: `${source}: ${message}` })
    )
    for (const part of parts)
      omitted.set(part, { first: source, ...omitted.get(part), count: (omitted.get(part)?.count ?? 0) + 1 })
    return { ...rendered, source, renderedBy: chat, conversation: row }
  })
  const all = yield* Stream.runCollect(Stream.mapEffect(rows, tokenize))
  for (const [part, { count, first }] of omitted)
    yield* Effect.logWarning(`${part} This affects ${count} of ${all.length} ${noun}; the first is ${first}.`)
  return all
})

export const hasTarget = ({ mask }: TokenRow): boolean => mask.includes(1)

/** Null parts the training rows from the held-out ones. */
export const rowDigest = (rows: ReadonlyArray<TokenRow | null>): string =>
  digest(rows, (row) => JSON.stringify(row && [row.tokens, row.mask]))

/** The digest that the first release took of the same rows. */
export const formerDigest = (rows: ReadonlyArray<Tokenized>): Effect.Effect<string> =>
  Effect.forEach(rows, (row) =>
    Effect.try(() => row.conversation && formerReading(row.conversation)).pipe(
      Effect.flatMap((former) => (former ? render(row.renderedBy!, former, () => {}) : Effect.succeed(row))),
      Effect.orElseSucceed(() => row)
    )
  ).pipe(
    Effect.provideService(FormerEncoding, true),
    Effect.map((former) => rowDigest(former.filter(hasTarget)))
  )
