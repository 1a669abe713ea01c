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
export type Shape = typeof llama | HybridShape | typeof shape8b | typeof expertShape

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

/** Qwen3-8B. */
export const shape8b = {
  ...llama,
  architectures: ["Qwen3ForCausalLM"],
  model_type: "qwen3",
  tie_word_embeddings: false,
  vocab_size: 151_936,
  hidden_size: 4096,
  intermediate_size: 12_288,
  num_hidden_layers: 36,
  num_attention_heads: 32,
  num_key_value_heads: 8,
  head_dim: 128,
  max_position_embeddings: 40_960
}

/** Qwen3-30B-A3B, with 6 of its 48 layers. */
export const expertShape = {
  ...shape8b,
  architectures: ["Qwen3MoeForCausalLM"],
  model_type: "qwen3_moe",
  hidden_size: 2048,
  num_hidden_layers: 6,
  num_key_value_heads: 4,
  num_experts: 128,
  num_experts_per_tok: 8,
  moe_intermediate_size: 768,
  norm_topk_prob: true
}

/** Eight of the experts are active, and together they are as wide as the shape's MLP. */
export const withExperts = (shape: Shape, count: number): Shape => ({
  ...expertShape,
  ...shape,
  architectures: expertShape.architectures,
  model_type: expertShape.model_type,
  head_dim: shape.hidden_size / shape.num_attention_heads,
  num_experts: count,
  moe_intermediate_size: shape.intermediate_size / 8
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
  `vocabulary of ${shape.vocab_size}, ${"num_experts" in shape ? `${shape.num_experts} experts, ` : ""}LoRA of rank ${loraRank} on the usual projections`
