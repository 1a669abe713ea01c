/** Small configs of awkward sizes for transformers. They share head shapes, since each new one compiles kernels. */
import { qwen35Text } from "./qwen35.ts"

export const sizes = {
  vocab_size: 131,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 3,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  head_dim: 24,
  max_position_embeddings: 1024
}

export const mistral = { model_type: "mistral", ...sizes, sliding_window: 37 }

const experts = { num_experts: 7, num_experts_per_tok: 3, moe_intermediate_size: 21 }

/** The middle layer has an MLP. */
export const qwen3Moe = { model_type: "qwen3_moe", ...sizes, ...experts, mlp_only_layers: [1] }

export const qwen35Moe = {
  ...qwen35Text,
  ...experts,
  model_type: "qwen3_5_moe_text",
  intermediate_size: undefined,
  shared_expert_intermediate_size: 19
}

/** As E2B: per-layer inputs, and last layers that share keys and have wider MLPs. */
export const gemma4 = {
  ...sizes,
  model_type: "gemma4_text",
  num_hidden_layers: 5,
  layer_types: ["sliding", "full", "sliding", "sliding", "full"].map((type) => `${type}_attention`),
  sliding_window: 37,
  global_head_dim: 40,
  num_kv_shared_layers: 2,
  use_double_wide_mlp: true,
  hidden_size_per_layer_input: 14,
  vocab_size_per_layer_input: sizes.vocab_size,
  final_logit_softcapping: 5.5
}

/** As 26B-A4B: experts beside the MLP, and global heads of the real width whose values are their keys. */
export const gemma4Moe = {
  ...sizes,
  model_type: "gemma4_text",
  layer_types: ["sliding", "sliding", "full"].map((type) => `${type}_attention`),
  sliding_window: 37,
  global_head_dim: 512,
  attention_k_eq_v: true,
  num_global_key_value_heads: 1,
  hidden_size_per_layer_input: 0,
  enable_moe_block: true,
  num_experts: 7,
  top_k_experts: 3,
  moe_intermediate_size: 21
}

/** A regular expression for peft's `target_modules`. */
export const usualProjections = String.raw`model(\.language_model)?\.layers\.\d+\.(\w+_attn|mlp|mlp\.shared_expert)\.\w*proj\w*`

/** For Qwen3-MoE, peft turns a regular expression or a bare `gate_proj` into the routed experts too. */
export const besideExperts = ["q_proj", "k_proj", "v_proj", "o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj"]
