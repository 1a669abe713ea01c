import { embedding } from "@effect-grpo/compute/internal"
import type { Block } from "../blocks/Block.ts"
import { chain, normed, residual, scaled } from "../blocks/compose.ts"
import { addLayerInput, layerInputs } from "../blocks/layerInputs.ts"
import { mlp } from "../blocks/mlp.ts"
import { mlpBesideExperts } from "../blocks/mlpBesideExperts.ts"
import { type Norm, norm } from "../blocks/norm.ts"
import { selfAttention } from "../blocks/selfAttention.ts"
import type { Config } from "../checkpoint/config.ts"
import { embeddingName, headName, Manifest } from "../checkpoint/Manifest.ts"
import { type Decoder, normEpsilon, sizesOf } from "./decoder.ts"
import { attentionKindOf, keySourceOf, type LayerType, layerTypesOf } from "./gemma4Config.ts"

/** Gemma 4's text model. Each sublayer lies between two norms, and the last layers read the keys and values of earlier ones. */
export const gemma4 = (config: Config): Decoder => {
  const { hidden_size: hidden, num_hidden_layers: layers, vocab_size: vocabulary } = config
  const [epsilon, bias, width] = [
    normEpsilon(config),
    config.attention_bias === true,
    config.hidden_size_per_layer_input ?? 256
  ]
  const inputs = { hidden, width, layers, vocabulary: config.vocab_size_per_layer_input ?? 262_144, epsilon }
  const experts = {
    hidden,
    count: config.num_experts!,
    active: config.top_k_experts!,
    wide: config.moe_intermediate_size!
  }
  const manifest = new Manifest()
  const embeddings = manifest.matrix(embeddingName, vocabulary, hidden)
  const inputsOf = width > 0 ? layerInputs(manifest, inputs) : undefined

  const layer = (type: LayerType, index: number): Block => {
    manifest.startLayer()
    manifest.keeps(6 * hidden)
    manifest.passesThrough(4 * hidden)
    const [name, source] = [`model.layers.${index}`, keySourceOf(config, index)]
    const own = (part: string): Norm => norm(manifest, `${name}.${part}_layernorm`, hidden, { epsilon })
    const attention = selfAttention(manifest, `${name}.self_attn`, {
      hidden,
      kind: attentionKindOf(config, index, type),
      inputBias: bias,
      outputBias: bias,
      headNorm: { epsilon },
      unscaled: true,
      values: config.attention_k_eq_v && type === "full_attention" ? "from keys" : "normalised",
      sharesWith: source === undefined ? undefined : `model.layers.${source}.self_attn`
    })
    const wide = config.intermediate_size! * (config.use_double_wide_mlp && source !== undefined ? 2 : 1)
    const dense = mlp(manifest, `${name}.mlp`, hidden, wide, { gating: "gelu" })
    const [before, after] = [own("pre_feedforward"), own("post_feedforward")]
    const blocks = [
      residual(own("input"), normed(attention, own("post_attention"))),
      config.enable_moe_block
        ? mlpBesideExperts(manifest, name, [before, dense, after], {
            ...experts,
            renormalises: true,
            gating: "gelu",
            epsilon
          })
        : residual(before, normed(dense, after)),
      ...(inputsOf ? [addLayerInput(manifest, name, index, inputs)] : [])
    ]
    return scaled(blocks.reduce(chain), manifest.vector(`${name}.layer_scalar`, [1]))
  }

  return {
    ...sizesOf(config),
    manifest,
    embed: (arena, tokens) => {
      const x = embedding(arena, tokens, embeddings(), Math.sqrt(hidden))
      return { x, layerInputs: inputsOf?.(arena, tokens, x) }
    },
    layers: layerTypesOf(config).map(layer),
    finalNorm: norm(manifest, "model.norm", hidden, { epsilon }),
    head: config.tie_word_embeddings === false ? manifest.matrix(headName, vocabulary, hidden) : embeddings,
    logitCap: config.final_logit_softcapping ?? undefined
  }
}
