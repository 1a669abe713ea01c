/** Model folders whose files or keys disagree. The quick test and the comparison with transformers share them. */
import { seeded } from "../../../test/support/random.ts"
import { encodeSafetensors, type TensorToStore } from "../src/checkpoint/safetensors.ts"
import { fromFloats, toFloats } from "../src/export/values.ts"
import { type Files, hybrid, randomTensors, tiny } from "./support.ts"

type Tensors = ReadonlyArray<TensorToStore>

const [embedding, head, norm] = ["model.embed_tokens.weight", "lm_head.weight", "model.norm.weight"]
const llama = { ...tiny, model_type: "llama" }
const tied = { ...tiny, tie_word_embeddings: true }
const tensors = randomTensors(tiny)

const without = (name: string, all: Tensors = tensors) => all.filter((tensor) => tensor.name !== name)
const named = (name: string) => tensors.find((tensor) => tensor.name === name)!
const extra = (name: string, size = 16): TensorToStore => ({
  name,
  dtype: "F32",
  shape: [size],
  data: seeded(9).floats(size)
})

export const folder = (config: object, stored: Tensors = randomTensors(config as typeof tiny)): Files => ({
  "config.json": JSON.stringify(config),
  "model.safetensors": encodeSafetensors(stored)
})

/** `places` are the index's entries that do not say where the tensor is. */
export const shards = (parts: ReadonlyArray<Tensors>, places = {}, index = "model.safetensors.index.json"): Files => {
  const files = parts.map((part, at) => [`part-${at}.safetensors`, part] as const)
  const truth = Object.fromEntries(files.flatMap(([file, part]) => part.map(({ name }) => [name, file])))
  return {
    "config.json": JSON.stringify(tiny),
    [index]: JSON.stringify({ metadata: {}, weight_map: { ...truth, ...places } }),
    ...Object.fromEntries(files.map(([file, part]) => [file, encodeSafetensors(part)]))
  }
}

const plain = folder(tiny)
const headless = without(head)
const otherNorm = [...without(norm), extra(norm)]

const inBf16 = fromFloats("BF16", named(embedding).data)
const roundedEmbedding = [...without(embedding, headless), { ...named(embedding), data: toFloats("BF16", inBf16) }]

const hybridTensors = randomTensors(hybrid)
const nested = (whole: object, text: object, stored: Tensors = hybridTensors) =>
  folder(
    { model_type: "qwen3_5", ...whole, text_config: { ...hybrid, ...text } },
    stored.map((tensor) => ({ ...tensor, name: tensor.name.replace(/^model\.(?!visual)/, "model.language_model.") }))
  )
const tiedHybrid = folder({ ...hybrid, tie_word_embeddings: true }, without(head, hybridTensors))

const rope = (rope_parameters: object, more = {}) => folder({ ...tiny, rope_parameters, ...more })
const linear = { rope_type: "linear", factor: 4 }
const llama3 = { rope_type: "llama3", rope_theta: 500, factor: 8, low_freq_factor: 1, high_freq_factor: 4 }
const fullLayers = ["full_attention", "full_attention"]

export interface Loading {
  readonly files: Files
  /** A folder with no disagreement, which holds the same model. */
  readonly means: Files
  readonly warns?: RegExp
}

export const loading: Readonly<Record<string, Loading>> = {
  "a tied config beside a head of its own": {
    files: folder(tied, tensors),
    means: plain,
    warns: /tie_word_embeddings.*lm_head\.weight/
  },
  "a tied config beside a copy of the embedding": {
    files: folder(tied, [...headless, { ...named(embedding), name: head }]),
    means: folder(tied, headless)
  },
  "a tied config beside a copy in another dtype": {
    files: folder(tied, [...roundedEmbedding, { ...named(head), dtype: "BF16", data: inBf16 }]),
    means: folder(tied, roundedEmbedding)
  },
  "a tied matrix under the head's name alone": {
    files: folder(tied, [...without(embedding, headless), { ...named(embedding), name: head }]),
    means: folder(tied, headless)
  },
  "a head that only text_config ties": {
    files: nested({ tie_word_embeddings: false }, { tie_word_embeddings: true }, without(head, hybridTensors)),
    means: tiedHybrid
  },
  "a stored head that only the top level ties": {
    files: nested({ tie_word_embeddings: true }, { tie_word_embeddings: false }),
    means: folder(hybrid),
    warns: /tie_word_embeddings/
  },
  "more layers than the config has": {
    files: folder({ ...tiny, num_hidden_layers: 1 }, tensors),
    means: folder(
      { ...tiny, num_hidden_layers: 1 },
      tensors.filter(({ name }) => !name.includes("layers.1."))
    ),
    warns: /left out: model\.layers\.1\..* and 10 more/
  },
  "biases that the config turns off": {
    files: folder({ ...tiny, attention_bias: false }, tensors),
    means: folder(
      { ...tiny, attention_bias: false },
      tensors.filter(({ name }) => !name.endsWith("bias"))
    ),
    warns: /q_proj\.bias/
  },
  "head norms in a Llama": {
    files: folder(llama, tensors),
    means: folder(
      llama,
      tensors.filter(({ name }) => !/[qk]_norm/.test(name))
    ),
    warns: /q_norm\.weight/
  },
  "a scale in a shard of its own": {
    files: shards([tensors, [extra("model.layers.0.mlp.up_proj.weight_scale")]]),
    means: plain,
    warns: /up_proj\.weight_scale/
  },
  "rotary frequencies": {
    files: folder(tiny, [...tensors, extra("model.layers.0.self_attn.rotary_emb.inv_freq", 4)]),
    means: plain
  },
  "a vision tower and a head for further tokens": {
    files: nested({}, {}, [...hybridTensors, extra("model.visual.merger.norm.weight"), extra("mtp.norm.weight")]),
    means: folder(hybrid)
  },
  "a single file beside an index": {
    files: { ...shards([otherNorm]), ...plain },
    means: plain,
    warns: /both model\.safetensors and model\.safetensors\.index\.json/
  },
  "an index that misplaces one tensor, lacks one and invents one": {
    files: shards([headless, [named(head)]], {
      [norm]: "part-1.safetensors",
      [embedding]: undefined,
      ghost: "part-0.safetensors"
    }),
    means: plain
  },
  "the same tensor in two shards": { files: shards([tensors.slice(1), [tensors[0]!, named(norm)]]), means: plain },
  "transformers_weights naming a file": {
    files: {
      ...folder({ ...tiny, transformers_weights: "mine.safetensors" }, otherNorm),
      "mine.safetensors": plain["model.safetensors"]!
    },
    means: plain
  },
  "transformers_weights naming an index": {
    files: {
      ...shards([tensors], {}, "mine.safetensors.index.json"),
      ...folder({ ...tiny, transformers_weights: "mine.safetensors.index.json" }, otherNorm)
    },
    means: plain
  },
  "rope_theta beside rope_parameters' own": {
    files: rope({ rope_theta: 50 }, { rope_theta: 7 }),
    means: rope({ rope_theta: 50 }),
    warns: /, rope_theta has no effect.* 50/
  },
  "rope_theta beside rope_parameters that lack it": {
    files: rope(linear, { rope_theta: 7 }),
    means: rope({ ...linear, rope_theta: 7 })
  },
  "rope_scaling beside rope_parameters": {
    files: rope({ rope_theta: 50 }, { rope_scaling: linear }),
    means: rope({ ...linear, rope_theta: 10_000 }),
    warns: /rope_parameters\.rope_theta has no effect/
  },
  "an empty rope_scaling": { files: rope({ rope_theta: 50 }, { rope_scaling: {} }), means: rope({ rope_theta: 50 }) },
  "rope_type against type": {
    files: rope({ rope_type: "default", type: "linear", factor: 4 }),
    means: plain,
    warns: /rope_parameters\.type, rope_parameters\.factor/
  },
  "llama3 scaling with no original length": {
    files: rope(llama3, { max_position_embeddings: 64 }),
    means: rope({ ...llama3, original_max_position_embeddings: 64 })
  },
  "llama3 scaling with two original lengths": {
    files: rope({ ...llama3, original_max_position_embeddings: 512 }, { original_max_position_embeddings: 32 }),
    means: rope({ ...llama3, original_max_position_embeddings: 32 }),
    warns: /rope_parameters\.original_max_position_embeddings/
  },
  "a rotary share in rope_scaling": {
    files: folder({ ...hybrid, rope_parameters: undefined, rope_scaling: hybrid.rope_parameters }),
    means: folder(hybrid)
  },
  "a rotary share for a model that rotates whole heads": {
    files: folder({ ...tiny, partial_rotary_factor: 0.5 }),
    means: plain,
    warns: /partial_rotary_factor/
  },
  "a decoder's key outside text_config": {
    files: nested({ rms_norm_eps: 0.5, hidden_size: hybrid.hidden_size }, {}),
    means: folder(hybrid),
    warns: /rms_norm_eps has no effect outside text_config/
  },
  "layer_types against full_attention_interval": {
    files: folder(
      { ...hybrid, full_attention_interval: 2, layer_types: [...Array(3).fill("linear_attention"), "full_attention"] },
      hybridTensors
    ),
    means: folder(hybrid),
    warns: /full_attention_interval/
  },
  "a window that is turned off": {
    files: folder({ ...tiny, use_sliding_window: false, sliding_window: 2, max_window_layers: 0 }),
    means: plain
  },
  "a window in a Llama": {
    files: folder({ ...llama, sliding_window: 2 }),
    means: folder(llama),
    warns: /sliding_window/
  },
  "SiLU by its other name": { files: folder({ ...tiny, hidden_act: "swish" }), means: plain },
  "attention dropout": { files: folder({ ...tiny, attention_dropout: 0.5 }), means: plain, warns: /attention_dropout/ },
  "code of its own": {
    files: folder({ ...tiny, auto_map: { AutoModelForCausalLM: "mine.Model" } }),
    means: plain,
    warns: /auto_map/
  },
  "dtypes that the weights do not have": {
    files: folder({ ...tiny, dtype: "float16", torch_dtype: "bfloat16" }),
    means: plain
  }
}

export interface Refused {
  readonly files: Files
  readonly says: RegExp
  /** What transformers makes of it: an error, random values for a tensor, or a model other than the plain one. */
  readonly transformers: "fails" | "invents" | "differs"
}

const configured = (changes: object) => folder({ ...tiny, ...changes }, tensors)

export const refused: Readonly<Record<string, Refused>> = {
  "an untied config and no head": {
    files: folder(tiny, headless),
    says: /lm_head\.weight.*missing.*tie_word_embeddings/,
    transformers: "invents"
  },
  "biases that are not stored": {
    files: folder({ ...llama, mlp_bias: true }, randomTensors(llama)),
    says: /gate_proj\.bias.*missing/,
    transformers: "invents"
  },
  "a tensor with other values in another shard": {
    files: shards([tensors, [extra(norm)]]),
    says: /model\.norm\.weight in .*part-0.*again.*part-1/,
    transformers: "differs"
  },
  "transformers_weights of another format": {
    files: configured({ transformers_weights: "mine.bin" }),
    says: /config\.json.*transformers_weights/,
    transformers: "fails"
  },
  "a head_dim left to its default": {
    files: configured({ head_dim: undefined }),
    says: /q_proj/,
    transformers: "fails"
  },
  "text_config in a model that does not nest": {
    files: configured({ text_config: { ...tiny, rms_norm_eps: 0.5 } }),
    says: /text_config.*"qwen3"/,
    transformers: "fails"
  },
  "too many layer_types": {
    files: configured({ layer_types: [...fullLayers, "full_attention"] }),
    says: /3 layer_types.*num_hidden_layers of 2/,
    transformers: "fails"
  },
  "a linear layer in a model that has none": {
    files: configured({ layer_types: ["linear_attention", "full_attention"] }),
    says: /"linear_attention" \(layer_types\)/,
    transformers: "fails"
  },
  "a scaling without its factor": {
    files: configured({ rope_scaling: { rope_type: "linear" } }),
    says: /rope_scaling\.factor/,
    transformers: "fails"
  },
  "rotary settings by the type of layer": {
    files: configured({ layer_types: fullLayers, rope_parameters: { full_attention: { rope_theta: 50 } } }),
    says: /rope_parameters\.full_attention/,
    transformers: "fails"
  },
  "a window of no whole size": {
    files: configured({ use_sliding_window: true, sliding_window: 2.5, max_window_layers: 0 }),
    says: /sliding_window/,
    transformers: "fails"
  },
  "attention in both directions": {
    files: configured({ is_causal: false }),
    says: /is_causal/,
    transformers: "differs"
  },
  "settings by layer": {
    files: configured({ per_layer_config: { 1: { intermediate_size: 8 } } }),
    says: /per_layer_config/,
    transformers: "fails"
  },
  "another config for this version of transformers": {
    files: {
      ...configured({ configuration_files: ["config.4.0.0.json"] }),
      "config.4.0.0.json": JSON.stringify({ ...tiny, rms_norm_eps: 0.5 })
    },
    says: /configuration_files/,
    transformers: "differs"
  }
}
