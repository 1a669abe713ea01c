/** Small Qwen3.5 configs for transformers. They share their head shapes, since each new one compiles kernels. */

/** More value heads than key heads, keys and values of different sizes, and a quarter of each head rotating. */
export const qwen35Text = {
  model_type: "qwen3_5_text",
  vocab_size: 131,
  hidden_size: 60,
  intermediate_size: 77,
  num_hidden_layers: 4,
  layer_types: ["linear_attention", "linear_attention", "linear_attention", "full_attention"],
  num_attention_heads: 6,
  num_key_value_heads: 2,
  head_dim: 24,
  linear_num_key_heads: 2,
  linear_num_value_heads: 6,
  linear_key_head_dim: 16,
  linear_value_head_dim: 12,
  linear_conv_kernel_dim: 4,
  max_position_embeddings: 1024,
  rope_parameters: {
    rope_type: "default",
    rope_theta: 1e4,
    partial_rotary_factor: 0.25,
    mrope_section: [1, 1, 1],
    mrope_interleaved: true
  }
}

/** As on the hub: the text model is nested beside a vision tower. */
export const qwen35Nested = (tied: boolean) => ({
  model_type: "qwen3_5",
  tie_word_embeddings: tied,
  text_config: { ...qwen35Text, tie_word_embeddings: tied },
  vision_config: {
    depth: 1,
    hidden_size: 16,
    intermediate_size: 24,
    num_heads: 2,
    patch_size: 2,
    out_hidden_size: qwen35Text.hidden_size,
    num_position_embeddings: 4
  }
})

/** The classes of transformers that expect each form of an adapter's keys. */
export const loaders = { "causal-lm": "AutoModelForCausalLM", "language-model": "Qwen3_5ForConditionalGeneration" }

/** A regular expression for peft's `target_modules`, which keeps out of the vision tower. */
export const languageProjections = String.raw`model\.language_model\.layers\.\d+\.\w+\.\w*proj\w*`
