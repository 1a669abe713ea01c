/** The models that are timed, as `config.json` describes them. */

export const sizes = ["full", "quick", "toy"] as const
export type Size = (typeof sizes)[number]

export const stepSizes = [...sizes, "4b"] as const
export type StepSize = (typeof stepSizes)[number]

export type Architecture = "llama" | "hybrid"

export const loraRank = 16

const common = { tie_word_embeddings: true, max_position_embeddings: 8192 }
const wide = { vocab_size: 49_152, hidden_size: 576, intermediate_size: 1536 }
const narrow = { vocab_size: 4096, hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2 }

/** SmolLM2-135M. */
const llama = {
  ...common,
  ...wide,
  architectures: ["LlamaForCausalLM"],
  model_type: "llama",
  num_hidden_layers: 30,
  num_attention_heads: 9,
  num_key_value_heads: 3,
  rms_norm_eps: 1e-5,
  rope_theta: 1e5
}

/** 136M parameters: SmolLM2-135M's widths and vocabulary, and half of Qwen3.5-0.8B's heads at their real size. */
const hybrid = {
  ...common,
  ...wide,
  architectures: ["Qwen3_5ForCausalLM"],
  model_type: "qwen3_5_text",
  num_hidden_layers: 20,
  num_attention_heads: 4,
  num_key_value_heads: 1,
  head_dim: 256,
  linear_num_key_heads: 8,
  linear_num_value_heads: 8,
  linear_key_head_dim: 128,
  linear_value_head_dim: 128,
  linear_conv_kernel_dim: 4,
  rms_norm_eps: 1e-6,
  rope_parameters: { rope_type: "default", rope_theta: 1e7, partial_rotary_factor: 0.25 }
}

const toys = {
  llama: { ...llama, ...narrow, num_attention_heads: 4, num_key_value_heads: 2 },
  hybrid: { ...hybrid, ...narrow, head_dim: 32, linear_key_head_dim: 16, linear_value_head_dim: 16 }
}

export type HybridShape = typeof hybrid & { readonly layer_types: ReadonlyArray<string> }
export type Shape = typeof llama | HybridShape

/** Three DeltaNet layers in four. A model too short for that still ends with attention. */
const withLayerTypes = (shape: typeof hybrid): HybridShape => ({
  ...shape,
  layer_types: Array.from({ length: shape.num_hidden_layers }, (_, layer) =>
    layer % 4 === 3 || layer === shape.num_hidden_layers - 1 ? "full_attention" : "linear_attention"
  )
})

/** Qwen3.5-4B's language model. */
export const shape4b: HybridShape = withLayerTypes({
  ...hybrid,
  vocab_size: 248_320,
  hidden_size: 2560,
  intermediate_size: 9216,
  num_hidden_layers: 32,
  num_attention_heads: 16,
  num_key_value_heads: 4,
  linear_num_key_heads: 16,
  linear_num_value_heads: 32,
  max_position_embeddings: 262_144
})

export const toyHybrid: HybridShape = withLayerTypes(toys.hybrid)

/** The vocabulary shrinks with the depth, so that the output head keeps its share of the work. */
const cut = <Full extends typeof llama | typeof hybrid>(full: Full, layers: number): Full => ({
  ...full,
  num_hidden_layers: layers,
  vocab_size: 64 * Math.round((full.vocab_size * layers) / full.num_hidden_layers / 64)
})

/** A `trial` model is the shortest that keeps the mix of layers. */
export const shapeOf = (architecture: Architecture, size: Size | "trial"): Shape =>
  architecture === "llama"
    ? { full: llama, quick: cut(llama, 4), trial: cut(llama, 2), toy: toys.llama }[size]
    : withLayerTypes({ full: hybrid, quick: cut(hybrid, 4), trial: cut(hybrid, 4), toy: toys.hybrid }[size])

export const describeShape = (shape: Shape): string =>
  `${shape.model_type}, ${shape.num_hidden_layers} layers of width ${shape.hidden_size}, ` +
  `vocabulary of ${shape.vocab_size}, LoRA of rank ${loraRank} on every projection`
