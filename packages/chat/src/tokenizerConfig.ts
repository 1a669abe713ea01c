/** `tokenizer_config.json`, and `special_tokens_map.json`, which holds some of the same keys. */
import { nullish } from "@effect-grpo/core/internal"
import { Schema } from "effect"
import { TokenSettings } from "./definition.ts"

export const Token = Schema.Union([Schema.String, TokenSettings])
export type Token = typeof Token.Type

/** Those such as `bos_token`, of which a model may have its own. */
const OtherKeys = Schema.Record(Schema.String, Schema.Unknown)
const TokensByName = Schema.Record(Schema.String, Token)

const tokenKeys = {
  additional_special_tokens: nullish(Schema.Array(Token)),
  extra_special_tokens: nullish(Schema.Union([Schema.Array(Token), TokensByName])),
  model_specific_special_tokens: nullish(TokensByName)
}

export const SpecialTokensMap = Schema.StructWithRest(Schema.Struct(tokenKeys), [OtherKeys])
export type SpecialTokensMap = typeof SpecialTokensMap.Type

export const NamedTemplates = Schema.Array(Schema.Struct({ name: Schema.String, template: Schema.String }))

export const TokenizerConfig = Schema.StructWithRest(
  Schema.Struct({
    ...tokenKeys,
    added_tokens_decoder: nullish(Schema.Record(Schema.String, TokenSettings)),
    chat_control_tokens: nullish(Schema.Array(Schema.String)),
    tokenizer_class: nullish(Schema.String),
    chat_template: nullish(Schema.Union([Schema.String, NamedTemplates, Schema.Record(Schema.String, Schema.String)]))
  }),
  [OtherKeys]
)
export type TokenizerConfig = typeof TokenizerConfig.Type

/** Without `Fast`, which names the same class in transformers 5. */
export const classOf = (config: TokenizerConfig): string =>
  config.tokenizer_class?.replace(/Fast$/, "") ?? "TokenizersBackend"

const endOfText = "<|endoftext|>"
const qwenTokens = { eos_token: endOfText, unk_token: endOfText, pad_token: endOfText }

/** The classes of transformers that the supported models name, with the tokens that each assumes. */
export const classTokens: ReadonlyMap<string, Readonly<Record<string, string>>> = new Map(
  Object.entries({
    TokenizersBackend: {},
    PreTrainedTokenizer: {},
    GPT2Tokenizer: { bos_token: endOfText, eos_token: endOfText, unk_token: endOfText },
    LlamaTokenizer: { bos_token: "<s>", eos_token: "</s>", unk_token: "<unk>" },
    Qwen2Tokenizer: qwenTokens,
    Qwen3_5Tokenizer: qwenTokens
  })
)
