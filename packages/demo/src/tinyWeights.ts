/**
 * The tiny model's weights. A minute of training cannot replace pretraining, so two general circuits are wired in: the
 * first layer's heads each look a fixed distance back, and the second layer copies the token that it attends to.
 * What to attend to, and what to say when, is left to the adapter.
 */
import { randomCheckpoint, type Values } from "@effect-grpo/model/internal"

const width = 128
const heads = 4
const pairs = width / heads / 2
const ropeBase = 10_000

/** Rotary positions turn queries and keys alike. Turning a query back in advance moves its best match as far back. */
const turnedBack = (col: number, distance: number): number => {
  const angle = -distance * ropeBase ** (-(col % pairs) / pairs)
  return 6 * (col % (2 * pairs) < pairs ? Math.cos(angle) : Math.sin(angle))
}

export const weightFiles = (vocabulary: number, random: () => number): ReturnType<typeof randomCheckpoint> => {
  const signs = Array.from({ length: vocabulary * width }, () => (random() < 0.5 ? -1 : 1))
  const embedding: Values = (token, col) => signs[token * width + col]!
  // The head reads embeddings backwards, and only the copying layer writes them so. No token predicts itself.
  const mirror = (col: number): number => width - 1 - col
  const zero: Values = () => 0
  const small: Values = () => (random() - 0.5) * 0.05
  const sizes = {
    vocab_size: vocabulary,
    hidden_size: width,
    intermediate_size: width,
    num_hidden_layers: 2,
    num_attention_heads: heads,
    max_position_embeddings: 2048,
    rope_theta: ropeBase,
    attention_bias: true
  }
  return randomCheckpoint({ architectures: ["LlamaForCausalLM"], model_type: "llama", ...sizes }, random, {
    fixed: {
      "model.embed_tokens.weight": embedding,
      "model.layers.0.self_attn.q_proj.weight": zero,
      "model.layers.0.self_attn.k_proj.weight": zero,
      "model.layers.0.self_attn.q_proj.bias": (_, col) => turnedBack(col, 1 + Math.floor(col / pairs / 2)),
      "model.layers.0.self_attn.k_proj.bias": (_, col) => turnedBack(col, 0),
      "model.layers.1.self_attn.q_proj.weight": small,
      "model.layers.1.self_attn.k_proj.weight": small,
      "model.layers.1.self_attn.v_proj.weight": (row, col) => (row === col ? 1 : 0),
      "model.layers.1.self_attn.o_proj.weight": (row, col) => (row === mirror(col) ? 4 : 0),
      "lm_head.weight": (token, col) => embedding(token, mirror(col)) / 4
    }
  })
}
