/** What a model's files say about chat, as transformers 4 and 5 save them. */
import { ChatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { readModelText } from "@effect-grpo/core/internal"
import { Effect, Option, Predicate, Record, Schema } from "effect"
import { mergeAddedTokens, type TokenList } from "./addedTokens.ts"
import { checkTokenizer } from "./checkTokenizer.ts"
import { type Definition, parseDefinition } from "./definition.ts"
import { chooseSpecialTokens, type SpecialToken } from "./specialTokens.ts"
import { NamedTemplates, SpecialTokensMap, TokenizerConfig } from "./tokenizerConfig.ts"

/** Jinja source. Some models keep a second template for conversations with tools. */
export interface Templates {
  readonly plain: string
  readonly withTools: string
}

export interface ChatFiles {
  /** `tokenizer.json`, with the tokens that the other files add. */
  readonly tokenizer: Definition
  /** A base model has none. */
  readonly templates: Templates | undefined
  /** Such as `bos_token`, by the names that templates use. */
  readonly specialTokens: Readonly<Record<string, string>>
  /** The `eos_token_id` of both configs. */
  readonly endIds: ReadonlyArray<number>
}

const endField = { eos_token_id: Schema.optional(Schema.NullOr(Schema.Union([Schema.Int, Schema.Array(Schema.Int)]))) }
const ModelConfig = Schema.Struct({ ...endField, text_config: Schema.optional(Schema.NullOr(Schema.Struct(endField))) })

/** Undefined when the model has no such file. */
const readJson = Effect.fnUntraced(function* <A>(
  name: string,
  schema: Schema.Codec<A, unknown>
): Effect.fn.Return<A | undefined, ChatError | ModelFilesError, ModelFiles> {
  const text = yield* readModelText(name)
  if (Option.isNone(text)) return undefined
  return yield* Schema.decodeEffect(Schema.fromJsonString(schema))(text.value).pipe(
    Effect.mapError(
      (error) =>
        new ChatError({
          reason: "Tokenizer",
          message: `${name} is not valid: ${error.message.replace(/\s+/g, " ")}`,
          remedy: `Correct ${name}, or fetch it again.`
        })
    )
  )
})

const templateFiles = [
  ["default", "chat_template.jinja"],
  ["default", "additional_chat_templates/default.jinja"],
  ["tool_use", "additional_chat_templates/tool_use.jinja"]
] as const

const templatesIn = ({ chat_template: entry }: TokenizerConfig): Readonly<Record<string, string>> => {
  if (Predicate.isString(entry)) return { default: entry }
  if (!Schema.is(NamedTemplates)(entry)) return entry ?? {}
  return Record.fromIterableWith(entry, ({ name, template }) => [name, template])
}

/** Template files replace the config's entry, as in transformers. If none of them is the default, the entry's stays. */
const readTemplates = Effect.fnUntraced(function* (
  config: TokenizerConfig
): Effect.fn.Return<ChatFiles["templates"], ChatError | ModelFilesError, ModelFiles> {
  const saved: Record<string, string> = {}
  for (const [name, file] of templateFiles) {
    const text = yield* readModelText(file)
    if (Option.isSome(text)) saved[name] = text.value
  }
  const templates = "default" in saved ? saved : { ...templatesIn(config), ...saved }
  const plain = templates.default ?? templates.tool_use
  if (plain) return { plain, withTools: templates.tool_use ?? plain }
  if (Option.isSome(yield* (yield* ModelFiles).open("chat_template.json")))
    yield* Effect.logWarning("chat_template.json is a processor's, and is not read. Save it as chat_template.jinja.")
  return undefined
})

/** The config's list, or else that of the file which it replaced. */
const readTokenList = Effect.fnUntraced(function* (
  { added_tokens_decoder: decoder }: TokenizerConfig,
  specialTokens: ReadonlyArray<SpecialToken>
): Effect.fn.Return<TokenList, ChatError | ModelFilesError, ModelFiles> {
  const ids = (yield* readJson("added_tokens.json", Schema.Record(Schema.String, Schema.Int))) ?? {}
  if (decoder) {
    const unlisted = Object.keys(ids).find((content) => decoder[ids[content]!]?.content !== content)
    if (unlisted !== undefined)
      yield* Effect.logWarning(`In added_tokens.json, ${unlisted} has no effect: added_tokens_decoder comes first.`)
    const tokens = Object.entries(decoder).map(([id, token]) => ({ ...token, id: Number(id) }))
    return { place: "added_tokens_decoder of tokenizer_config.json", tokens, overrides: true }
  }
  const isSpecial = (content: string): boolean => specialTokens.some(({ token }) => token.content === content)
  const tokens = Object.entries(ids).map(([content, id]) => ({ id, content, special: isSpecial(content) }))
  return { place: "added_tokens.json", tokens, overrides: false }
})

const readTokenizer = Effect.fnUntraced(function* (
  config: TokenizerConfig
): Effect.fn.Return<Pick<ChatFiles, "tokenizer" | "specialTokens">, ChatError | ModelFilesError, ModelFiles> {
  const text = yield* readModelText("tokenizer.json")
  if (Option.isNone(text))
    return yield* new ChatError({
      reason: "Tokenizer",
      message: `${(yield* ModelFiles).id} has no tokenizer.json.`,
      remedy: "Save the tokenizer beside the weights with transformers' save_pretrained."
    })
  const definition = yield* Effect.fromResult(parseDefinition(text.value))
  const tokenMap = yield* readJson("special_tokens_map.json", SpecialTokensMap)
  const { all, named, overridden } = chooseSpecialTokens(definition, config, tokenMap ?? {})
  for (const { file, key, token } of overridden)
    yield* Effect.logWarning(`In ${file}, ${key} (${token.content}) has no effect: another file or key comes first.`)
  const added = yield* mergeAddedTokens(definition, yield* readTokenList(config, all), all)
  const tokenizer = { ...definition, added_tokens: added }
  yield* checkTokenizer(tokenizer, config)
  return { tokenizer, specialTokens: named }
})

export const readChatFiles: Effect.Effect<ChatFiles, ChatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const config = (yield* readJson("tokenizer_config.json", TokenizerConfig)) ?? {}
    const tokenizer = yield* readTokenizer(config)
    const model = yield* readJson("config.json", ModelConfig)
    const generation = yield* readJson("generation_config.json", ModelConfig)
    return {
      ...tokenizer,
      templates: yield* readTemplates(config),
      endIds: [model, model?.text_config, generation].flatMap((source) => source?.eos_token_id ?? [])
    }
  }
)
