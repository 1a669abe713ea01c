/** `config.json`, as transformers 4 or 5 writes it. */
import { ModelFormatError, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { nullish, readModelText } from "@effect-grpo/core/internal"
import { Effect, Option, Predicate, Record, Schema, Struct } from "effect"

const Size = Schema.Int.check(Schema.isGreaterThan(0))
const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
const Share = Positive.check(Schema.isLessThanOrEqualTo(1))

const Rope = Schema.Struct({
  rope_type: nullish(Schema.String),
  type: nullish(Schema.String),
  rope_theta: nullish(Positive),
  partial_rotary_factor: nullish(Share),
  factor: nullish(Positive),
  low_freq_factor: nullish(Positive),
  high_freq_factor: nullish(Positive),
  original_max_position_embeddings: nullish(Size)
})

export const Config = Schema.Struct({
  vocab_size: Size,
  hidden_size: Size,
  intermediate_size: Size,
  num_hidden_layers: Size,
  num_attention_heads: Size,
  num_key_value_heads: nullish(Size),
  head_dim: nullish(Size),
  max_position_embeddings: Size,
  rms_norm_eps: nullish(Positive),
  hidden_act: nullish(Schema.String),
  tie_word_embeddings: nullish(Schema.Boolean),
  attention_bias: nullish(Schema.Boolean),
  mlp_bias: nullish(Schema.Boolean),
  use_sliding_window: nullish(Schema.Boolean),
  rope_theta: nullish(Positive),
  rope_scaling: nullish(Rope),
  rope_parameters: nullish(Rope),
  partial_rotary_factor: nullish(Share),
  layer_types: nullish(Schema.Array(Schema.String)),
  full_attention_interval: nullish(Size),
  linear_num_key_heads: nullish(Size),
  linear_num_value_heads: nullish(Size),
  linear_key_head_dim: nullish(Size),
  linear_value_head_dim: nullish(Size),
  linear_conv_kernel_dim: nullish(Size),
  dtype: nullish(Schema.String),
  torch_dtype: nullish(Schema.String),
  quantization_config: Schema.optional(Schema.Unknown)
})
export type Config = typeof Config.Type

/** One of the model's JSON files. None when there is no such file. */
export const readJson = Effect.fnUntraced(function* <A>(
  name: string,
  schema: Schema.Codec<A, unknown>
): Effect.fn.Return<Option.Option<A>, ModelFormatError | ModelFilesError, ModelFiles> {
  const text = yield* readModelText(name)
  if (Option.isNone(text)) return Option.none()
  const { id } = yield* ModelFiles
  return yield* Schema.decodeEffect(Schema.fromJsonString(schema))(text.value).pipe(
    Effect.asSome,
    Effect.mapError(
      ({ message }) =>
        new ModelFormatError({
          reason: "Malformed",
          message: `${name} of ${id} cannot be used: ${message.replaceAll(/\s+/g, " ")}`,
          remedy: "Restore the file as transformers saved it."
        })
    )
  )
})

export const missingFile = (name: string): Effect.Effect<never, ModelFilesError, ModelFiles> =>
  ModelFiles.use(({ id }) =>
    Effect.fail(
      new ModelFilesError({
        reason: "NotFound",
        message: `${id} has no ${name}.`,
        remedy: "Name a whole model that transformers saved, with safetensors weights."
      })
    )
  )

export const readConfig = <A>(
  schema: Schema.Codec<A, unknown>
): Effect.Effect<A, ModelFormatError | ModelFilesError, ModelFiles> =>
  Effect.flatMap(
    readJson("config.json", schema),
    Option.match({ onSome: Effect.succeed, onNone: () => missingFile("config.json") })
  )

const Nested = Schema.Struct({
  ...Struct.pick(Config.fields, ["tie_word_embeddings", "dtype", "torch_dtype", "quantization_config"]),
  text_config: nullish(Config)
})

/** A model that also sees nests its decoder's settings. What the file says of the whole model wins over them. */
export const readDecoderConfig: Effect.Effect<Config, ModelFormatError | ModelFilesError, ModelFiles> = Effect.flatMap(
  readConfig(Nested),
  ({ text_config: text, ...whole }) =>
    text
      ? Effect.succeed({ ...text, ...Record.filter<string, unknown>(whole, Predicate.isNotNullish) } as Config)
      : readConfig(Config)
)
