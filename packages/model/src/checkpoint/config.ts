/** `config.json`, as transformers 4 or 5 writes it. */
import { ModelFormatError, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { nullish, readModelText } from "@effect-grpo/core/internal"
import { Effect, Equal, Option, Predicate, Record, Schema, Struct } from "effect"

const Size = Schema.Int.check(Schema.isGreaterThan(0))
const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
const Share = Positive.check(Schema.isLessThanOrEqualTo(1))

const Fields = Schema.Record(Schema.String, Schema.Unknown)

const RopeKeys = Schema.Struct({
  rope_type: nullish(Schema.String),
  type: nullish(Schema.String),
  rope_theta: nullish(Positive),
  partial_rotary_factor: nullish(Share),
  factor: nullish(Positive),
  low_freq_factor: nullish(Positive),
  high_freq_factor: nullish(Positive),
  original_max_position_embeddings: nullish(Size)
})

/** Other keys are kept, so that they can be named. */
const Rope = Schema.StructWithRest(RopeKeys, [Fields])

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
  attention_dropout: nullish(Schema.Finite),
  is_causal: nullish(Schema.Boolean),
  use_sliding_window: nullish(Schema.Boolean),
  sliding_window: Schema.optional(Schema.Unknown),
  rope_theta: nullish(Positive),
  rope_scaling: nullish(Rope),
  rope_parameters: nullish(Rope),
  partial_rotary_factor: nullish(Share),
  original_max_position_embeddings: nullish(Size),
  layer_types: nullish(Schema.Array(Schema.String)),
  full_attention_interval: nullish(Size),
  linear_num_key_heads: nullish(Size),
  linear_num_value_heads: nullish(Size),
  linear_key_head_dim: nullish(Size),
  linear_value_head_dim: nullish(Size),
  linear_conv_kernel_dim: nullish(Size),
  dtype: nullish(Schema.String),
  torch_dtype: nullish(Schema.String),
  quantization_config: Schema.optional(Schema.Unknown),
  per_layer_config: nullish(Fields),
  configuration_files: Schema.optional(Schema.Unknown),
  auto_map: Schema.optional(Schema.Unknown)
})
export type Config = typeof Config.Type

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

export const readNeededJson = Effect.fnUntraced(function* <A>(
  name: string,
  schema: Schema.Codec<A, unknown>
): Effect.fn.Return<A, ModelFormatError | ModelFilesError, ModelFiles> {
  const text = yield* readModelText(name)
  if (Option.isNone(text)) return yield* missingFile(name)
  const { id } = yield* ModelFiles
  return yield* Schema.decodeEffect(Schema.fromJsonString(schema))(text.value).pipe(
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

export const readConfig = <A>(
  schema: Schema.Codec<A, unknown>
): Effect.Effect<A, ModelFormatError | ModelFilesError, ModelFiles> => readNeededJson("config.json", schema)

const wholeModelKeys = [
  "tie_word_embeddings",
  "dtype",
  "torch_dtype",
  "quantization_config",
  "configuration_files",
  "auto_map"
] as const

const Nested = Schema.Struct({ ...Struct.pick(Config.fields, wholeModelKeys), text_config: nullish(Config) })

/** `problem` names a key that has no effect, or less than in transformers. */
export const warnOfConfig = (problem: string): Effect.Effect<void, never, ModelFiles> =>
  ModelFiles.use(({ id }) => Effect.logWarning(`In config.json of ${id}, ${problem}.`))

/** A model that also sees nests its decoder's settings. Only what concerns the whole model is read beside them. */
export const readDecoderConfig: Effect.Effect<Config, ModelFormatError | ModelFilesError, ModelFiles> = Effect.gen(
  function* () {
    const { text_config: text, ...whole } = yield* readConfig(Nested)
    if (!text) return yield* readConfig(Config)
    const outer = yield* readConfig(Fields)
    for (const key of Struct.keys(Struct.omit(Config.fields, wholeModelKeys))) {
      if (Predicate.isNotNullish(outer[key]) && !Equal.equals(outer[key], text[key]))
        yield* warnOfConfig(`${key} has no effect outside text_config`)
    }
    return {
      ...text,
      ...Record.filter<string, unknown>(whole, Predicate.isNotNullish),
      // Each of transformers' two classes reads one of the flags. A head that is stored is used under either.
      tie_word_embeddings: whole.tie_word_embeddings || text.tie_word_embeddings
    } as Config
  }
)
