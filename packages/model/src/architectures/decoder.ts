/** The pre-norm decoder that Llama and Qwen share. An architecture says only how it departs from this. */
import type { Dtype, Heads, Weight } from "@effect-grpo/compute/internal"
import type { Block, Sublayer } from "../blocks/Block.ts"
import { chain, residual, rowByRow } from "../blocks/compose.ts"
import { mlp } from "../blocks/mlp.ts"
import { type Norm, norm } from "../blocks/norm.ts"
import { selfAttention } from "../blocks/selfAttention.ts"
import type { Config } from "../checkpoint/config.ts"
import { embeddingName, headName, Manifest } from "../checkpoint/Manifest.ts"
import { ropeFrequencies } from "../checkpoint/rope.ts"

export interface Decoder {
  readonly manifest: Manifest
  /** Of its matrices, as far as the config tells. */
  readonly dtype: Dtype
  readonly hidden: number
  readonly vocabulary: number
  readonly contextLength: number
  readonly heads: Heads
  readonly frequencies: Float32Array
  readonly embedding: () => Weight
  /** Each one's backward works in place, as `residual` does. */
  readonly layers: ReadonlyArray<Block>
  readonly finalNorm: Norm
  readonly head: () => Weight
}

export interface DecoderOptions {
  readonly headSize?: number
  readonly attentionInputBias?: boolean
  readonly attentionOutputBias?: boolean
  readonly mlpBias?: boolean
  readonly headNorms?: boolean
  readonly zeroCentredNorms?: boolean
  readonly gatedAttention?: boolean
  /** How much of each head is rotated; all of it by default. */
  readonly rotaryShare?: number
  /** What takes attention's place in a layer, if anything does. */
  readonly mixer?: (manifest: Manifest, layer: string, index: number) => Sublayer | undefined
}

export const normEpsilon = (config: Config): number => config.rms_norm_eps ?? 1e-6

const dtypes: Readonly<Record<string, Dtype>> = { bfloat16: "BF16", float16: "F16", float32: "F32" }

export const decoder = (config: Config, options: DecoderOptions): Decoder => {
  const { hidden_size: hidden, intermediate_size: wide, num_attention_heads: queries, vocab_size: vocabulary } = config
  const norms = { epsilon: normEpsilon(config), zeroCentred: options.zeroCentredNorms }
  const heads = {
    queries,
    keyValues: config.num_key_value_heads ?? queries,
    size: config.head_dim ?? options.headSize ?? Math.floor(hidden / queries)
  }
  const manifest = new Manifest()
  const embedding = manifest.matrix(embeddingName, vocabulary, hidden)

  const layer = (name: string, index: number): Block => {
    manifest.startLayer()
    const mixer =
      options.mixer?.(manifest, name, index) ??
      selfAttention(manifest, `${name}.self_attn`, {
        hidden,
        heads,
        inputBias: options.attentionInputBias ?? false,
        outputBias: options.attentionOutputBias ?? false,
        headNorm: options.headNorms ? norms : undefined,
        gated: options.gatedAttention ?? false
      })
    const feedForward = mlp(manifest, `${name}.mlp`, hidden, wide, options.mlpBias ?? false)
    manifest.keeps(2 * hidden)
    manifest.passesThrough(2 * hidden)
    return chain(
      residual(norm(manifest, `${name}.input_layernorm`, hidden, norms), mixer),
      rowByRow(
        `${name}.mlp.down_proj`,
        residual(norm(manifest, `${name}.post_attention_layernorm`, hidden, norms), feedForward)
      )
    )
  }

  return {
    manifest,
    dtype: dtypes[config.dtype ?? config.torch_dtype ?? ""] ?? "BF16",
    hidden,
    vocabulary,
    contextLength: config.max_position_embeddings,
    heads,
    frequencies: ropeFrequencies(config, Math.floor(heads.size * (options.rotaryShare ?? 1))),
    embedding,
    layers: Array.from({ length: config.num_hidden_layers }, (_, index) => layer(`model.layers.${index}`, index)),
    finalNorm: norm(manifest, "model.norm", hidden, norms),
    head: config.tie_word_embeddings ? embedding : manifest.matrix(headName, vocabulary, hidden)
  }
}
