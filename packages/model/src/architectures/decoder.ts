/** The pre-norm decoder that Llama and Qwen share. An architecture says only how it departs from this. */
import type { Heads, Weight } from "@effect-grpo/compute/internal"
import type { Block } from "../blocks/Block.ts"
import { chain, residual } from "../blocks/compose.ts"
import { mlp } from "../blocks/mlp.ts"
import { norm } from "../blocks/norm.ts"
import { selfAttention } from "../blocks/selfAttention.ts"
import type { Config } from "../checkpoint/config.ts"
import { Manifest } from "../checkpoint/Manifest.ts"
import { ropeFrequencies } from "../checkpoint/rope.ts"

export interface Decoder {
  readonly manifest: Manifest
  readonly vocabulary: number
  readonly contextLength: number
  readonly heads: Heads
  readonly frequencies: Float32Array
  readonly embedding: () => Weight
  /** Each one's backward works in place, as `residual` does. */
  readonly layers: ReadonlyArray<Block>
  readonly finalNorm: Block
  readonly head: () => Weight
  /** About what one token's activations take, over all the layers, when they are kept for the backward pass. */
  readonly activationBytes: number
}

export interface Departures {
  readonly headSize?: number
  readonly attentionInputBias?: boolean
  readonly attentionOutputBias?: boolean
  readonly mlpBias?: boolean
  readonly headNorms?: boolean
}

export const decoder = (config: Config, departures: Departures): Decoder => {
  const { hidden_size: hidden, intermediate_size: wide, num_attention_heads: queries, vocab_size: vocabulary } = config
  const epsilon = config.rms_norm_eps ?? 1e-6
  const heads = {
    queries,
    keyValues: config.num_key_value_heads ?? queries,
    size: config.head_dim ?? departures.headSize ?? Math.floor(hidden / queries)
  }
  const manifest = new Manifest()
  const embedding = manifest.matrix("model.embed_tokens.weight", vocabulary, hidden)

  const layer = (name: string): Block => {
    const attention = selfAttention(manifest, `${name}.self_attn`, {
      hidden,
      heads,
      inputBias: departures.attentionInputBias ?? false,
      outputBias: departures.attentionOutputBias ?? false,
      headNormEpsilon: departures.headNorms ? epsilon : undefined
    })
    const feedForward = mlp(manifest, `${name}.mlp`, hidden, wide, departures.mlpBias ?? false)
    return chain(
      residual(chain(norm(manifest, `${name}.input_layernorm`, hidden, epsilon), attention)),
      residual(chain(norm(manifest, `${name}.post_attention_layernorm`, hidden, epsilon), feedForward))
    )
  }

  return {
    manifest,
    vocabulary,
    contextLength: config.max_position_embeddings,
    heads,
    frequencies: ropeFrequencies(config, heads.size),
    embedding,
    layers: Array.from({ length: config.num_hidden_layers }, (_, index) => layer(`model.layers.${index}`)),
    finalNorm: norm(manifest, "model.norm", hidden, epsilon),
    head: config.tie_word_embeddings ? embedding : manifest.matrix("lm_head.weight", vocabulary, hidden),
    activationBytes:
      4 * config.num_hidden_layers * (6 * hidden + 3 * wide + 3 * (queries + heads.keyValues) * heads.size)
  }
}
