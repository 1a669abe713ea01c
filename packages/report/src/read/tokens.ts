/** An episode's tokens as text. */
import { ChatTemplate } from "@effect-grpo/chat"
import { Chat } from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { ConfigProvider, Effect, Layer, Logger } from "effect"
import type { Stretch } from "../contents.ts"
import { cut } from "./text.ts"

export type Decode = (tokens: ReadonlyArray<number>) => string

/** From the model's folder or the hub's cache, and undefined if it is in neither. A report downloads nothing. */
export const loadDecoder = (model: string, revision: string | undefined): Effect.Effect<Decode | undefined> =>
  Chat.useSync(({ decode }) => decode).pipe(
    Effect.provide(
      ChatTemplate.layerPlainText.pipe(
        Layer.provide(Hub.layer(model, { revision })),
        Layer.provide(
          ConfigProvider.layerAdd(ConfigProvider.fromUnknown({ HF_HUB_OFFLINE: "1" }), { asPrimary: true })
        ),
        Layer.provide(Logger.layer([]))
      )
    ),
    Effect.orElseSucceed(() => undefined)
  )

const partial = "\ufffd"
/** No character has more bytes. */
const longestCharacter = 4

/** A character that spans several tokens goes to the last of them. */
const piecesOf = (tokens: ReadonlyArray<number>, decode: Decode): ReadonlyArray<string> => {
  let start = 0
  return tokens.map((token, at) => {
    const text = decode(tokens.slice(start, at + 1))
    if (text.endsWith(partial) && at - start + 1 < longestCharacter && at + 1 < tokens.length) return ""
    const isAlone = start === at && !text.includes(partial)
    start = at + 1
    // Some decoders drop the space at the start of a text, so a token is read as it is after another.
    return isAlone ? decode([token, token]).slice(text.length) : text
  })
}

export const stretchesOf = (
  { logprobs, mask, tokens }: Readonly<Record<"logprobs" | "mask" | "tokens", ReadonlyArray<number>>>,
  decode: Decode | undefined
): ReadonlyArray<Stretch> => {
  const starts = mask.flatMap((bit, at) => (bit === mask[at - 1] ? [] : [at]))
  return starts.map((start, at) => {
    const own = tokens.slice(start, starts[at + 1])
    if (mask[start] !== 1) return { tokens: own.length, pieces: [cut(decode?.(own) ?? `${own.join(" ")} `)] }
    return {
      tokens: own.length,
      logprobs: logprobs.slice(start, starts[at + 1]).map((logprob) => Math.round(100 * logprob) / 100),
      pieces: decode ? piecesOf(own, decode) : own.map((token) => `${token} `)
    }
  })
}
