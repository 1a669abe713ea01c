/** The tokenizer's settings that would otherwise be passed over in silence. */
import { ChatError } from "@effect-grpo/core"
import { Effect, Predicate } from "effect"
import { type Definition, type Step, stepsOf } from "./definition.ts"
import { isControl } from "./Tokenizer.ts"
import { classOf, classTokens, type TokenizerConfig } from "./tokenizerConfig.ts"

/** Whether `@huggingface/tokenizers` cuts a text where Python's tokenizers do. */
const splitsAlike = ({ behavior, invert, type }: Step): boolean => {
  if (type === "Split") return behavior === "Removed" || (behavior === "Isolated" && !invert)
  return type !== "Punctuation" || behavior === "Contiguous"
}

/** A setting that would change the ids, were it ignored. */
const unsupportedSetting = (definition: Definition, config: TokenizerConfig): string | undefined => {
  const { added_tokens: added, model } = definition
  if (config.split_special_tokens) return "split_special_tokens in tokenizer_config.json"
  if (config.fast_tokenizer_files) return "fast_tokenizer_files in tokenizer_config.json"
  const word = added?.find((token) => token.single_word)
  if (word) return `single_word, which tokenizer.json or tokenizer_config.json sets for ${word.content},`
  if (model.type === "WordLevel") return "The WordLevel model of tokenizer.json"
  if (model.type === "BPE" && model.continuing_subword_prefix) return "continuing_subword_prefix in tokenizer.json"
  if (model.type === "Unigram" && model.byte_fallback) return "byte_fallback of a Unigram model in tokenizer.json"
  if (stepsOf(definition.normalizer).some(({ type }) => type === "Precompiled"))
    return "The Precompiled normalizer of tokenizer.json"
  const step = stepsOf(definition.pre_tokenizer).find((step) => !splitsAlike(step))
  return step && `The ${step.invert ? "inverted " : ""}behavior ${step.behavior} of ${step.type} in tokenizer.json`
}

/** Which stretches of text between added tokens `tokenizer.json` starts with a space. */
const prefixScheme = ({ normalizer, pre_tokenizer }: Definition): unknown => {
  const steps = [...stepsOf(normalizer), ...stepsOf(pre_tokenizer)]
  if (steps.some((step) => step.type === "Prepend" || step.add_prefix_space)) return "always"
  const metaspace = steps.find(({ type }) => type === "Metaspace")
  return metaspace ? (metaspace.prepend_scheme ?? "always") : "never"
}

/** The key by which the config asks for other spaces than that. Llama's class has its own defaults for both. */
const otherPrefix = (definition: Definition, config: TokenizerConfig): string | false => {
  const scheme = prefixScheme(definition)
  const isByteLevel = stepsOf(definition.pre_tokenizer).some(({ type }) => type === "ByteLevel")
  const isLlama = classOf(config) === "LlamaTokenizer" && !isByteLevel
  const wanted = config.add_prefix_space ?? (isLlama || undefined)
  if (Predicate.isBoolean(wanted) && wanted !== (scheme !== "never")) return `add_prefix_space (${wanted})`
  const legacy = config.legacy === true
  return isLlama && wanted === true && legacy !== (scheme === "always") && `legacy (${legacy})`
}

const ignoredConfigKeys = (definition: Definition, config: TokenizerConfig): ReadonlyArray<string> => {
  const forcedCleanUp = config.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
  const controls = (definition.added_tokens ?? []).filter(isControl).map(({ content }) => content)
  const unguarded = config.chat_control_tokens?.find((text) => !controls.includes(text))
  return [
    !classTokens.has(classOf(config)) && `tokenizer_class (${config.tokenizer_class})`,
    config.auto_map && "auto_map",
    config.fix_mistral_regex && "fix_mistral_regex",
    otherPrefix(definition, config),
    config.clean_up_tokenization_spaces &&
      (definition.model.type !== "BPE" || forcedCleanUp) &&
      "clean_up_tokenization_spaces",
    unguarded && `chat_control_tokens (${unguarded})`
  ].filter((key): key is string => Predicate.isString(key) && key !== "")
}

/** `definition` has the added tokens of all the files. */
export const checkTokenizer = Effect.fnUntraced(function* (
  definition: Definition,
  config: TokenizerConfig
): Effect.fn.Return<void, ChatError> {
  const setting = unsupportedSetting(definition, config)
  if (setting !== undefined) {
    return yield* new ChatError({
      reason: "Tokenizer",
      message: `${setting} is not supported.`,
      remedy: "If the model was trained without that setting, remove it. Otherwise use another model."
    })
  }
  for (const key of ignoredConfigKeys(definition, config))
    yield* Effect.logWarning(`In tokenizer_config.json, ${key} has no effect: tokenizer.json is followed as written.`)
  if (definition.model.dropout)
    yield* Effect.logWarning("In tokenizer.json, dropout has no effect: a text always has the same ids.")
})
