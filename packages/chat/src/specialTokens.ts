/** Which tokens a model's files call special, where the files and their keys compete. */
import { Array as Arr, Predicate, Record, Schema } from "effect"
import type { Definition, TokenSettings } from "./definition.ts"
import { classOf, classTokens, type SpecialTokensMap, Token, type TokenizerConfig } from "./tokenizerConfig.ts"

export interface SpecialToken {
  readonly token: TokenSettings
  readonly file: string
  readonly key: string
}

export interface SpecialTokens {
  /** Such as `bos_token`, by the names that templates use. */
  readonly named: Readonly<Record<string, string>>
  /** In the order in which transformers numbers those that are new. */
  readonly all: ReadonlyArray<SpecialToken>
  /** What a file states, and another file or key overrides. */
  readonly overridden: ReadonlyArray<SpecialToken>
}

interface Stated {
  /** Null takes a name's token away. */
  readonly named: Readonly<Record<string, SpecialToken | null>>
  readonly extra: ReadonlyArray<SpecialToken>
  readonly additional: ReadonlyArray<SpecialToken>
}

const usualNames = ["bos", "eos", "unk", "sep", "pad", "cls", "mask"].map((role) => `${role}_token`)

const isToken = Schema.is(Token)
const isList = Schema.is(Schema.Array(Token))

const statedIn = (file: string, fields: SpecialTokensMap): Stated => {
  const special = (key: string, token: Token): SpecialToken => ({
    token: { ...(Predicate.isString(token) ? { content: token } : token), special: true },
    file,
    key
  })
  const listed = (key: string, tokens: unknown): ReadonlyArray<SpecialToken> =>
    isList(tokens) ? tokens.map((token) => special(key, token)) : []
  const extra = fields.extra_special_tokens
  const byName: Record<string, unknown> = {
    ...fields.model_specific_special_tokens,
    ...Record.filter(fields, (value, key) => key.endsWith("_token") && (value === null || isToken(value))),
    ...(isList(extra) ? {} : extra)
  }
  return {
    named: Record.map(byName, (token, key) => (isToken(token) ? special(key, token) : null)),
    extra: listed("extra_special_tokens", extra),
    additional: listed("additional_special_tokens", fields.additional_special_tokens)
  }
}

/** What a name means when no file states it. A class's token counts only if the tokenizer has it. */
const assumedTokens = ({ added_tokens = [], padding }: Definition, config: TokenizerConfig): SpecialTokensMap => ({
  pad_token: padding?.pad_token,
  ...Record.filter(classTokens.get(classOf(config)) ?? {}, (text) =>
    added_tokens.some(({ content }) => content === text)
  )
})

/** `special_tokens_map.json` wins over a config that has no `added_tokens_decoder`, and counts for nothing beside one. */
export const chooseSpecialTokens = (
  definition: Definition,
  config: TokenizerConfig,
  tokenMap: SpecialTokensMap
): SpecialTokens => {
  const inConfig = statedIn("tokenizer_config.json", config)
  const inMap = statedIn("special_tokens_map.json", tokenMap)
  const map = config.added_tokens_decoder ? { named: {}, extra: [], additional: [] } : inMap

  const assumed = statedIn("tokenizer.json", assumedTokens(definition, config)).named
  const byName: Stated["named"] = { ...assumed, ...inConfig.named, ...map.named }
  const chosen = Arr.union(usualNames, Object.keys(byName)).flatMap((name) => byName[name] ?? [])
  const named = Object.fromEntries(chosen.map(({ key, token }) => [key, token.content]))
  const extra = [...(inConfig.extra.length > 0 ? inConfig.extra : inConfig.additional), ...map.extra]
  const all = [...chosen, ...(extra.length > 0 ? extra : map.additional)]

  const overridden = [inConfig, inMap].flatMap((stated) => [
    ...Object.values(stated.named).flatMap((one) => (one && named[one.key] !== one.token.content ? [one] : [])),
    ...[...stated.extra, ...stated.additional].filter(
      ({ token: { content } }) =>
        !all.some(({ token }) => token.content === content) &&
        !definition.added_tokens?.some((token) => token.content === content)
    )
  ])
  return { named, all, overridden }
}
