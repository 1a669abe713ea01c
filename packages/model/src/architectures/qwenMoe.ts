/** Qwen's mixtures of experts. Each is its dense relative, with experts in place of MLPs. */
import { type ExpertOptions, mixtureOfExperts } from "../blocks/experts.ts"
import type { Config } from "../checkpoint/config.ts"
import type { Decoder } from "./decoder.ts"
import { qwen3 } from "./qwen3.ts"
import { qwen35 } from "./qwen35.ts"
import { windowOf } from "./windows.ts"

const expertsOf = (
  config: Config,
  usual: Pick<ExpertOptions, "count" | "wide">
): Omit<ExpertOptions, "renormalises"> => ({
  hidden: config.hidden_size,
  count: config.num_experts ?? config.num_local_experts ?? usual.count,
  wide: config.moe_intermediate_size ?? usual.wide,
  active: config.num_experts_per_tok ?? 8
})

/** Some layers may keep their MLP. */
export const qwen3Moe = (config: Config): Decoder => {
  const experts = { ...expertsOf(config, { count: 128, wide: 768 }), renormalises: config.norm_topk_prob === true }
  const isSparse = (index: number): boolean =>
    experts.count > 0 &&
    (index + 1) % (config.decoder_sparse_step ?? 1) === 0 &&
    !config.mlp_only_layers?.includes(index)
  return qwen3(
    { ...config, intermediate_size: config.intermediate_size ?? 6144 },
    {
      headSize: Math.floor(config.hidden_size / config.num_attention_heads),
      window: () => (config.use_sliding_window ? windowOf(config) : undefined),
      feedForward: (manifest, block, index) =>
        isSparse(index) ? mixtureOfExperts(manifest, block, experts) : undefined
    }
  )
}

/** Every token also goes through a shared expert. */
export const qwen35Moe = (config: Config): Decoder => {
  const experts = { ...expertsOf(config, { count: 256, wide: 512 }), renormalises: true }
  const sharedWide = config.shared_expert_intermediate_size ?? 512
  return qwen35(config, (manifest, block) => mixtureOfExperts(manifest, block, experts, sharedWide))
}
