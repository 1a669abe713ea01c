/** The added tokens of `tokenizer.json`, with those that the other files add to them. */
import { ChatError } from "@effect-grpo/core"
import { Effect } from "effect"
import type { AddedToken, Definition } from "./definition.ts"
import type { SpecialToken } from "./specialTokens.ts"

/** Tokens with the ids that one key or file gives them. */
export interface TokenList {
  readonly place: string
  readonly tokens: ReadonlyArray<AddedToken>
  /** Whether its settings replace those of a token that is added already. */
  readonly overrides: boolean
}

const vocabularyOf = ({ model: { vocab } }: Definition): ReadonlyMap<string, number> =>
  new Map(Array.isArray(vocab) ? vocab.map(([text], id) => [text, id]) : Object.entries(vocab))

/**
 * transformers takes no id from a list: a token keeps the one that it has, or gets the next. Where that is not the id
 * in the list, nothing tells which row of the embedding is meant.
 */
export const mergeAddedTokens = Effect.fnUntraced(function* (
  definition: Definition,
  list: TokenList,
  specialTokens: ReadonlyArray<SpecialToken>
): Effect.fn.Return<ReadonlyArray<AddedToken>, ChatError> {
  const vocabulary = vocabularyOf(definition)
  const added = new Map<string, AddedToken>()
  let next = vocabulary.size
  const idFor = (content: string): number => added.get(content)?.id ?? vocabulary.get(content) ?? next++

  const own = { place: "added_tokens of tokenizer.json", tokens: definition.added_tokens ?? [], overrides: true }
  for (const { overrides, place, tokens } of [own, list]) {
    for (const token of tokens.toSorted((a, b) => a.id - b.id)) {
      const id = idFor(token.content)
      if (id !== token.id) {
        return yield* new ChatError({
          reason: "Tokenizer",
          message: `In ${place}, ${token.content} has the id ${token.id}, and tokenizer.json's vocabulary makes it ${id}.`,
          remedy: "Use the files of one and the same tokenizer, or save it again with transformers' save_pretrained."
        })
      }
      if (overrides || !added.has(token.content)) added.set(token.content, token)
    }
  }

  for (const { file, key, token } of specialTokens) {
    if (token.content === "" || added.has(token.content)) continue
    const id = idFor(token.content)
    added.set(token.content, { ...token, id })
    if (!vocabulary.has(token.content))
      yield* Effect.logWarning(
        `In ${file}, ${key} names ${token.content}, which the tokenizer lacks. It gets the id ${id}, which the model may not know.`
      )
  }
  return [...added.values()]
})
