/** The ways in which a row can hold an example, told apart by their keys. `docs/files.md` shows each. */
import { JsonCodec } from "@effect-grpo/core/internal"
import { Predicate, Schema } from "effect"
import type { Conversation, Row } from "../../sft/rows.ts"
import { toConversation } from "./conversation.ts"
import { Field } from "./Field.ts"
import { readCall } from "./tools.ts"
import { readTurns, textTurn, type Turn } from "./turns.ts"
import { withJsonSchema } from "./xlam.ts"

export const Tokens = Schema.Array(JsonCodec.Natural)
const Mask = Schema.Array(JsonCodec.Natural.check(Schema.isLessThanOrEqualTo(1)))

const readTokens = (row: Field): Row => {
  const [tokens, mask] = [row.get("tokens").decode(Tokens), row.get("mask").decode(Mask)]
  if (mask.length !== tokens.length)
    row.get("mask").refuse(`expected ${tokens.length} entries, one for each token, but there are ${mask.length}`)
  // Nothing predicts the first token, so transformers ignores its label too.
  return { tokens, mask: mask.map((bit, at) => (at === 0 ? 0 : bit)) }
}

const plainText = (prompt: string, completion: string): Conversation => ({
  messages: [
    { role: "user", content: prompt },
    { role: "assistant", content: completion }
  ],
  plainText: true
})

const asContext = (turn: Turn): Turn => ({ ...turn, isUntrained: turn.role === "assistant" })

/** A run's episode says how many of its messages were given to the model. */
const readMessages = (row: Field): Row => {
  const given = row.peek("prompt_messages") === null ? 0 : row.get("prompt_messages").decode(JsonCodec.Natural)
  return toConversation(
    row,
    readTurns(row.get("messages")).map((turn, at) => (at < given ? asContext(turn) : turn))
  )
}

const readPromptAndCompletion = (row: Field): Row => {
  const [prompt, completion] = [row.get("prompt"), row.get("completion")]
  if (Predicate.isString(prompt.value) && Predicate.isString(completion.value))
    return plainText(prompt.value, completion.value)
  const turnsOf = (role: Turn["role"], field: Field): ReadonlyArray<Turn> =>
    Predicate.isString(field.value) ? [textTurn(role, field)] : readTurns(field)
  const context = turnsOf("user", prompt).map(asContext)
  return toConversation(row, [...context, ...turnsOf("assistant", completion)])
}

export const alpacaQuestion = (row: Field): ReadonlyArray<Turn> => {
  const history = row
    .get("history")
    .items()
    .flatMap((pair) => {
      const texts = pair.items()
      if (texts.length !== 2) pair.refuse("expected a question and its answer")
      return [textTurn("user", texts[0]!), textTurn("assistant", texts[1]!)]
    })
  const question = textTurn("user", row.get("instruction"))
  const content = [question.content, row.get("input").optionalText()].filter(Boolean).join("\n")
  return [...history, { ...question, content }]
}

const readAlpaca = (row: Field): Row =>
  toConversation(row, [...alpacaQuestion(row), textTurn("assistant", row.get("output"))])

const readXlam = (row: Field): Row => {
  const field = row.get("answers")
  const calls = field.items().map(readCall)
  // Without a call, the row does not say what the reply should be.
  const answer = calls.length > 0 ? [{ field, role: "assistant", content: "", calls } as const] : []
  return toConversation(row, [textTurn("user", row.get("query")), ...answer], withJsonSchema)
}

/** A row has the first layout whose keys it has. */
const layouts: ReadonlyArray<readonly [keys: ReadonlyArray<string>, read: (row: Field) => Row]> = [
  [["messages"], readMessages],
  [["conversations"], (row) => toConversation(row, readTurns(row.get("conversations")))],
  [["prompt", "completion"], readPromptAndCompletion],
  [["instruction", "output"], readAlpaca],
  [["query", "answers"], readXlam],
  [["text"], (row) => plainText("", row.get("text").text())],
  [["tokens"], readTokens]
]

const layoutNames = layouts.map(([keys]) => keys.join(" and ").replace("tokens", "tokens and mask")).join("; ")

/** A line of a run's `trajectories.jsonl`, whose other columns describe the episode. */
export const isEpisode = (row: Field): boolean => row.peek("task_index") !== null && row.peek("ending") !== null

export const readRow = (row: Field): Row => {
  row.ignore("id")
  // An agent without tokens leaves both lists empty, and then the messages are all there is.
  const isFilled = (key: string): boolean => Array.isArray(row.peek(key)) && !new Field(row.peek(key)).isEmpty
  if (isFilled("tokens") && isFilled("mask")) return readTokens(row)
  const [, read] = layouts.find(([keys]) => keys.every((key) => row.peek(key) !== null)) ?? []
  if (read) return read(row)
  return row.refuse(
    `the row has ${row.listKeys() || "no keys"}, which fits no layout. A row needs one of: ${layoutNames}`
  )
}
