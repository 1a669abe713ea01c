import type { ChatError } from "@effect-grpo/core"
import * as Tokenizers from "@huggingface/tokenizers"
import { Result } from "effect"
import { type AddedToken, cannotLoad, type Definition, type Step } from "./definition.ts"
import { postProcess } from "./postProcessor.ts"

export interface Tokenizer {
  /** Adds no tokens of its own: the template writes those. */
  readonly encode: (text: string) => Array<number>
  /**
   * A text that no template wrote, as transformers' `tokenizer(text)` encodes it: with what the post-processor adds.
   * Beside a `tokenizer.json`, transformers takes no notice of `add_bos_token` and `add_eos_token`.
   */
  readonly encodeDocument: (text: string) => Array<number>
  /** An id with no token, which a model with a padded vocabulary can sample, decodes to nothing. */
  readonly decode: (ids: ReadonlyArray<number>) => string
  readonly idOf: (token: string) => number | undefined
  readonly isSpecial: (id: number) => boolean
  /** The added tokens that structure a conversation: the special ones, and tags such as `<tool_call>`. */
  readonly controls: ReadonlyArray<string>
  /** Spells out any of `controls` as ordinary text. */
  readonly encodeLiterally: (text: string) => Array<number>
}

const byteLevelWords = String.raw`'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

const split = (pattern: string): Step => ({
  type: "Split",
  pattern: { Regex: pattern },
  behavior: "Isolated",
  invert: false
})

/**
 * The package's `Digits` knows only ASCII digits, its `ByteLevel` uses JavaScript's idea of white space, and its
 * `Metaspace` never splits. Its `Split` reads patterns as Python's tokenizers do, so they are restated with that.
 */
const asPythonSplits = (step: Step): Step => {
  if (step.pretokenizers) return { ...step, pretokenizers: step.pretokenizers.map(asPythonSplits) }
  if (step.type === "Digits") return split(step.individual_digits ? String.raw`\p{N}` : String.raw`\p{N}+`)
  if (step.type === "ByteLevel" && step.use_regex !== false && !step.add_prefix_space)
    return { type: "Sequence", pretokenizers: [split(byteLevelWords), { ...step, use_regex: false }] }
  if (step.type === "Metaspace" && step.split !== false)
    return { type: "Sequence", pretokenizers: [step, split(`${step.replacement}[^${step.replacement}]*`)] }
  return step
}

/** The package's `Metaspace` decoder drops a leading space even where none was put. */
const asPythonDecodes = (step: Step): Step => {
  if (step.decoders) return { ...step, decoders: step.decoders.map(asPythonDecodes) }
  if (step.type !== "Metaspace" || step.prepend_scheme !== "never") return step
  return { type: "Replace", pattern: { String: step.replacement }, content: " " }
}

/** The package's own declarations do not resolve under `nodenext`. */
interface Loaded {
  encode(text: string, options: { add_special_tokens: boolean }): { readonly ids: Array<number> }
  decode(ids: ReadonlyArray<number>): string
  id_to_token(id: number): string | undefined
  token_to_id(token: string): number | undefined
  get_added_tokens_decoder(): ReadonlyMap<number, AddedToken>
}

export const isControl = ({ content, special }: AddedToken): boolean =>
  special === true || /^(?:<.+>|\[.+\])$/.test(content)

const load = (definition: Definition, keep: (token: AddedToken) => boolean): Loaded => {
  return new Tokenizers.Tokenizer(
    {
      normalizer: null,
      ...definition,
      added_tokens: (definition.added_tokens ?? []).filter(keep),
      pre_tokenizer: definition.pre_tokenizer ? asPythonSplits(definition.pre_tokenizer) : null,
      decoder: definition.decoder ? asPythonDecodes(definition.decoder) : null,
      post_processor: null
    },
    { clean_up_tokenization_spaces: false }
  )
}

const build = (definition: Definition): Tokenizer => {
  const tokenizer = load(definition, () => true)
  const encode = (text: string): Array<number> => tokenizer.encode(text, { add_special_tokens: false }).ids
  const processor = definition.post_processor ?? { type: "ByteLevel" }
  // One that is broken fails here, and not in the middle of a data file.
  postProcess(processor, [])
  // Few runs need this second copy.
  let literal: Loaded | undefined
  const added = tokenizer.get_added_tokens_decoder()
  return {
    encode,
    encodeDocument: (text) => postProcess(processor, encode(text)),
    decode: (ids) => {
      const known = ids.filter((id) => tokenizer.id_to_token(id) !== undefined)
      return known.length === 0 ? "" : tokenizer.decode(known)
    },
    idOf: (token) => tokenizer.token_to_id(token),
    isSpecial: (id) => added.get(id)?.special === true,
    controls: [...added.values()].filter(isControl).map(({ content }) => content),
    encodeLiterally: (piece) =>
      (literal ??= load(definition, (token) => !isControl(token))).encode(piece, { add_special_tokens: false }).ids
  }
}

export const make = (definition: Definition): Result.Result<Tokenizer, ChatError> =>
  Result.try({ try: () => build(definition), catch: cannotLoad })
