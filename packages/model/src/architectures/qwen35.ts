import type { DeltaHeads } from "@effect-grpo/compute/internal"
import { gatedDeltaNet } from "../blocks/gatedDeltaNet.ts"
import type { Config } from "../checkpoint/config.ts"
import { ropeOf } from "../checkpoint/rope.ts"
import { type Decoder, decoder, type DecoderOptions, normEpsilon } from "./decoder.ts"

export const deltaHeads = (config: Config): DeltaHeads => ({
  keys: config.linear_num_key_heads ?? 16,
  values: config.linear_num_value_heads ?? 32,
  keySize: config.linear_key_head_dim ?? 128,
  valueSize: config.linear_value_head_dim ?? 128
})

/** Qwen3.5: most layers are Gated DeltaNet, and the rest are gated attention that rotates part of each head. */
export const qwen35 = (config: Config, feedForward?: DecoderOptions["feedForward"]): Decoder => {
  const isLinear = (index: number): boolean =>
    config.layer_types
      ? config.layer_types[index] === "linear_attention"
      : (index + 1) % (config.full_attention_interval ?? 4) !== 0
  const deltaNet = {
    hidden: config.hidden_size,
    heads: deltaHeads(config),
    convolutionWidth: config.linear_conv_kernel_dim ?? 4,
    epsilon: normEpsilon(config)
  }
  return decoder(config, {
    headSize: 256,
    headNorms: true,
    zeroCentredNorms: true,
    gatedAttention: true,
    rotaryShare: ropeOf(config).partial_rotary_factor ?? 0.25,
    attentionInputBias: config.attention_bias === true,
    attentionOutputBias: config.attention_bias === true,
    feedForward,
    mixer: (manifest, layer, index) =>
      isLinear(index) ? gatedDeltaNet(manifest, `${layer}.linear_attn`, deltaNet) : undefined
  })
}
