/** The pre-norm decoder that Llama and Qwen share. An architecture says only how it departs from this. */
import { type Arena, type Dtype, embedding, type Tensor, type Weight } from "@effect-grpo/compute/internal"
import type { KeyForm } from "../adapter/keyForm.ts"
import type { Block, Sublayer } from "../blocks/Block.ts"
import { chain, residual, rowByRow } from "../blocks/compose.ts"
import { mlp } from "../blocks/mlp.ts"
import { type Norm, norm } from "../blocks/norm.ts"
import { selfAttention } from "../blocks/selfAttention.ts"
import type { Config } from "../checkpoint/config.ts"
import { embeddingName, headName, Manifest } from "../checkpoint/Manifest.ts"
import { contextLengthOf, rotaryOf } from "../checkpoint/rope.ts"

export interface Decoder {
  readonly manifest: Manifest
  /** Of its matrices, as far as the config tells. */
  readonly dtype: Dtype
  /** Its projections are stored in NF4, or some of them are. */
  readonly isQuantised: boolean
  readonly hidden: number
  readonly vocabulary: number
  readonly contextLength: number
  readonly embed: (arena: Arena, tokens: Tensor) => { readonly x: Tensor; readonly layerInputs?: Tensor | undefined }
  /** Each one's backward works in place, as `residual` does. */
  readonly layers: ReadonlyArray<Block>
  readonly finalNorm: Norm
  readonly head: () => Weight
  /** Logits are bent to stay within it. */
  readonly logitCap?: number | undefined
  /** The form in which `AutoModelForCausalLM` needs an adapter's keys, where that is not `causal-lm`. */
  readonly keyForm?: KeyForm | undefined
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
  /** Likewise the MLP's. */
  readonly feedForward?: ((manifest: Manifest, block: string, index: number) => Sublayer | undefined) | undefined
  /** How many keys a layer's queries see, if not all. */
  readonly window?: (index: number) => number | undefined
}

export const normEpsilon = (config: Config): number => config.rms_norm_eps ?? 1e-6

const dtypes: Readonly<Record<string, Dtype>> = { bfloat16: "BF16", float16: "F16", float32: "F32" }

/** What a decoder takes from its config as it stands. */
export const sizesOf = (
  config: Config
): Pick<Decoder, "contextLength" | "dtype" | "hidden" | "isQuantised" | "vocabulary"> => ({
  dtype: dtypes[config.dtype ?? config.torch_dtype ?? ""] ?? "BF16",
  isQuantised: Boolean(config.quantization_config),
  hidden: config.hidden_size,
  vocabulary: config.vocab_size,
  contextLength: contextLengthOf(config)
})

export const decoder = (config: Config, options: DecoderOptions): Decoder => {
  const { hidden_size: hidden, num_attention_heads: queries, vocab_size: vocabulary } = config
  const norms = { epsilon: normEpsilon(config), zeroCentred: options.zeroCentredNorms }
  const heads = {
    queries,
    keyValues: config.num_key_value_heads ?? queries,
    size: config.head_dim ?? options.headSize ?? Math.floor(hidden / queries)
  }
  const rotary = rotaryOf(config, Math.floor(heads.size * (options.rotaryShare ?? 1)))
  const manifest = new Manifest()
  const embeddings = manifest.matrix(embeddingName, vocabulary, hidden)

  const layer = (name: string, index: number): Block => {
    manifest.startLayer()
    const mixer =
      options.mixer?.(manifest, name, index) ??
      selfAttention(manifest, `${name}.self_attn`, {
        hidden,
        kind: { ...rotary, heads: { ...heads, window: options.window?.(index) } },
        inputBias: options.attentionInputBias ?? false,
        outputBias: options.attentionOutputBias ?? false,
        headNorm: options.headNorms ? norms : undefined,
        gated: options.gatedAttention
      })
    const experts = options.feedForward?.(manifest, `${name}.mlp`, index)
    const feedForward =
      experts ?? mlp(manifest, `${name}.mlp`, hidden, config.intermediate_size!, { bias: options.mlpBias })
    manifest.keeps(2 * hidden)
    manifest.passesThrough(2 * hidden)
    const first = residual(norm(manifest, `${name}.input_layernorm`, hidden, norms), mixer)
    const second = residual(norm(manifest, `${name}.post_attention_layernorm`, hidden, norms), feedForward)
    return chain(first, experts ? second : rowByRow(`${name}.mlp.down_proj`, second))
  }

  return {
    ...sizesOf(config),
    manifest,
    embed: (arena, tokens) => ({ x: embedding(arena, tokens, embeddings()) }),
    layers: Array.from({ length: config.num_hidden_layers }, (_, index) => layer(`model.layers.${index}`, index)),
    finalNorm: norm(manifest, "model.norm", hidden, norms),
    head: config.tie_word_embeddings ? embeddings : manifest.matrix(headName, vocabulary, hidden)
  }
}
