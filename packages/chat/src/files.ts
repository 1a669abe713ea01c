/** What a model's files say about chat, as transformers 4 and 5 save them. */
import { ChatError, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { readModelText } from "@effect-grpo/core/internal"
import { Effect, Option, Predicate, Schema } from "effect"

/** Jinja source. Some models keep a second template for conversations with tools. */
export interface Templates {
  readonly plain: string
  readonly withTools: string
}

export interface ChatFiles {
  /** The text of `tokenizer.json`. */
  readonly tokenizer: string
  /** A base model has none. */
  readonly templates: Templates | undefined
  /** Such as `bos_token`, by the names that templates use. */
  readonly specialTokens: Readonly<Record<string, string>>
  /** The `eos_token_id` of both configs. */
  readonly endIds: ReadonlyArray<number>
}

const isToken = Schema.is(Schema.Union([Schema.String, Schema.Struct({ content: Schema.String })]))
const Fields = Schema.Record(Schema.String, Schema.Unknown)
const NamedTemplates = Schema.Array(Schema.Struct({ name: Schema.String, template: Schema.String }))
const TokenizerConfig = Schema.StructWithRest(
  Schema.Struct({ chat_template: Schema.optional(Schema.NullOr(Schema.Union([Schema.String, NamedTemplates]))) }),
  [Fields]
)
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

const specialTokensOf = (fields: Readonly<Record<string, unknown>> = {}): Record<string, string> =>
  Object.fromEntries(
    Object.entries(fields).flatMap(([name, token]) =>
      name.endsWith("_token") && isToken(token) ? [[name, Predicate.isString(token) ? token : token.content]] : []
    )
  )

/** Template files win over the config's entry, as in transformers. */
const readTemplates = Effect.fnUntraced(function* (
  entry: (typeof TokenizerConfig.Type)["chat_template"]
): Effect.fn.Return<ChatFiles["templates"], ChatError | ModelFilesError, ModelFiles> {
  const file = yield* readModelText("chat_template.jinja")
  if (Option.isSome(file)) {
    const withTools = yield* readModelText("additional_chat_templates/tool_use.jinja")
    return { plain: file.value, withTools: Option.getOrElse(withTools, () => file.value) }
  }
  const list = Predicate.isString(entry) ? [{ name: "default", template: entry }] : (entry ?? [])
  const named = (name: string): string | undefined => list.find((item) => item.name === name)?.template
  const plain = named("default") ?? named("tool_use")
  return plain ? { plain, withTools: named("tool_use") ?? plain } : undefined
})

export const readChatFiles: Effect.Effect<ChatFiles, ChatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const tokenizer = yield* readModelText("tokenizer.json")
    if (Option.isNone(tokenizer))
      return yield* new ChatError({
        reason: "Tokenizer",
        message: `${(yield* ModelFiles).id} has no tokenizer.json.`,
        remedy: "Save the tokenizer beside the weights with transformers' save_pretrained."
      })
    const config = yield* readJson("tokenizer_config.json", TokenizerConfig)
    const tokenMap = yield* readJson("special_tokens_map.json", Fields)
    const model = yield* readJson("config.json", ModelConfig)
    const generation = yield* readJson("generation_config.json", ModelConfig)
    return {
      tokenizer: tokenizer.value,
      templates: yield* readTemplates(config?.chat_template),
      specialTokens: { ...specialTokensOf(tokenMap), ...specialTokensOf(config) },
      endIds: [model, model?.text_config, generation].flatMap((source) => source?.eos_token_id ?? [])
    }
  }
)
