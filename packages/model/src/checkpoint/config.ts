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
  original_max_position_embeddings: nullish(Size),
  attention_factor: nullish(Positive),
  beta_fast: nullish(Positive),
  beta_slow: nullish(Positive),
  mscale: nullish(Schema.Finite),
  mscale_all_dim: nullish(Schema.Finite),
  truncate: nullish(Schema.Boolean)
})

/** Other keys are kept, so that they can be named. */
const LayerRope = Schema.StructWithRest(RopeKeys, [Fields])
const Rope = Schema.StructWithRest(
  Schema.Struct({
    ...RopeKeys.fields,
    sliding_attention: Schema.optional(LayerRope),
    full_attention: Schema.optional(LayerRope)
  }),
  [Fields]
)

const Count = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))

const expertKeys = {
  num_experts: nullish(Count),
  /** The same, as transformers 5 saves it. */
  num_local_experts: nullish(Count),
  num_experts_per_tok: nullish(Size),
  moe_intermediate_size: nullish(Size),
  shared_expert_intermediate_size: nullish(Size),
  norm_topk_prob: nullish(Schema.Boolean),
  decoder_sparse_step: nullish(Size),
  mlp_only_layers: nullish(Schema.Array(Count))
}

const gemmaKeys = {
  hidden_activation: nullish(Schema.String),
  global_head_dim: nullish(Size),
  num_global_key_value_heads: nullish(Size),
  attention_k_eq_v: nullish(Schema.Boolean),
  num_kv_shared_layers: nullish(Count),
  use_double_wide_mlp: nullish(Schema.Boolean),
  hidden_size_per_layer_input: nullish(Count),
  vocab_size_per_layer_input: nullish(Size),
  final_logit_softcapping: nullish(Positive),
  use_bidirectional_attention: Schema.optional(Schema.Unknown),
  enable_moe_block: nullish(Schema.Boolean),
  top_k_experts: nullish(Size)
}

const LayerConfig = Schema.StructWithRest(
  Schema.Struct({ head_dim: nullish(Size), num_key_value_heads: nullish(Size) }),
  [Fields]
)

export const Config = Schema.Struct({
  vocab_size: Size,
  hidden_size: Size,
  /** A model whose every layer has experts may lack it. */
  intermediate_size: nullish(Size),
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
  max_window_layers: nullish(Count),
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
  ...expertKeys,
  ...gemmaKeys,
  quantization_config: nullish(Fields),
  per_layer_config: nullish(Schema.Record(Schema.String, LayerConfig)),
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
