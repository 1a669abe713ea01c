/** Tokenizers whose files or keys disagree. The quick test and the comparison with transformers share them. */
import { Effect } from "effect"
import { MockModelFiles } from "effect-grpo/testing"
import { withWarnings } from "../../../test/support/warnings.ts"
import { readChatFiles } from "../src/files.ts"
import * as Tokenizer from "../src/Tokenizer.ts"
import { end, idOf, spell, tokenizer } from "./fixtures.ts"

/** JSON files are given as their values. */
export type Folder = Readonly<Record<string, unknown>>

const base = JSON.parse(tokenizer)
const flags = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: true }
const byteLevel = { ...base.decoder, trim_offsets: false }
const added = base.added_tokens.map((token: object) => ({ ...flags, ...token }))

/** The first id that is free. */
export const next = idOf("<|python_tag|>") + 1

/** With every key that Python's tokenizers ask for. */
export const definition = (changes: object = {}) => ({
  "tokenizer.json": { ...base, added_tokens: added, pre_tokenizer: byteLevel, decoder: byteLevel, ...changes }
})
const config = (fields: object) => ({ "tokenizer_config.json": fields })
const tokenMap = (fields: object) => ({ "special_tokens_map.json": fields })

/** The config's copy of the added tokens, with some more or changed. */
export const decoder = (changes: object = {}) => ({
  added_tokens_decoder: {
    ...Object.fromEntries(added.map(({ id, ...token }: { id: number }) => [id, token])),
    ...changes
  }
})

const pieces = { "<unk>": 0, "▁": 1, a: 2, "▁a": 3, "a▁": 4, "<s>": 5, "</s>": 6 }
const sentencePiece = (settings: object) => {
  const step = { type: "Metaspace", replacement: "▁", prepend_scheme: "first", split: false, ...settings }
  const merges = ["a ▁", "▁ a"]
  const added_tokens = (["<unk>", "<s>", "</s>"] as const).map((content) => ({
    ...flags,
    content,
    id: pieces[content]
  }))
  return definition({ added_tokens, pre_tokenizer: step, decoder: step, model: { type: "BPE", vocab: pieces, merges } })
}
const noTokens = { eos_token: null, unk_token: null, pad_token: null }
const llamaTokens = { bos_token: "<s>", eos_token: "</s>", unk_token: "<unk>" }

export const asFiles = (folder: Folder) =>
  Object.fromEntries(
    Object.entries({ ...definition(), ...folder }).map(([name, value]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value)
    ])
  )

/** What a folder makes of a text. A template here is a word that stands for itself. */
export const readFolder = (folder: Folder, text = "") =>
  Effect.gen(function* () {
    const { specialTokens, templates, tokenizer } = yield* readChatFiles
    const { decode, encodeDocument } = yield* Effect.fromResult(Tokenizer.make(tokenizer))
    const ids = encodeDocument(text)
    return { ids, decoded: decode(ids), named: specialTokens, templates: [templates?.plain, templates?.withTools] }
  }).pipe(Effect.provide(MockModelFiles.layer(asFiles(folder))), withWarnings)

export interface Loading {
  readonly folder: Folder
  readonly text?: string
  readonly ids?: ReadonlyArray<number>
  readonly decoded?: string
  readonly named?: Readonly<Record<string, string>>
  /** Without tools, and with them. */
  readonly templates?: ReadonlyArray<string>
  readonly warns?: RegExp
  /** Where transformers gives something else, as the manual says. */
  readonly differsIn?: ReadonlyArray<"ids" | "decoded" | "templates">
}

export const loading: Readonly<Record<string, Loading>> = {
  "tokens that only added_tokens_decoder has": {
    folder: config(decoder({ [next]: { content: "<a>", special: false }, [next + 1]: { content: "<b>", ...flags } })),
    text: "<b>x<a>",
    ids: [next + 1, ...spell("x"), next]
  },
  "a token that only tokenizer.json has": {
    folder: config({ added_tokens_decoder: {} }),
    text: "<|im_end|>",
    ids: [end]
  },
  "a token that only tokenizer.json has, under a class that rebuilds it": {
    folder: config({ added_tokens_decoder: {}, tokenizer_class: "Qwen2Tokenizer", ...noTokens }),
    text: "<|im_end|>",
    ids: [end],
    differsIn: ["ids"]
  },
  "a token that strips spaces only in added_tokens_decoder": {
    folder: config(decoder({ [end]: { ...flags, content: "<|im_end|>", lstrip: true, rstrip: true } })),
    text: "x <|im_end|>\n y",
    ids: [...spell("x"), end, ...spell("y")],
    decoded: "x<|im_end|>y"
  },
  "tokens that are matched before and after the normalizer": {
    folder: {
      ...definition({ normalizer: { type: "Lowercase" } }),
      ...config(decoder({ [next]: { content: "<a>", normalized: true }, [next + 1]: { ...flags, content: "<b>" } }))
    },
    text: "<A><B>x",
    ids: [next, ...spell("<b>x")],
    decoded: "<a><b>x"
  },
  "added_tokens.json": {
    folder: { "added_tokens.json": { "<a>": next, "<|im_end|>": end } },
    text: "<a>",
    ids: [next]
  },
  "added_tokens.json beside added_tokens_decoder": {
    folder: { "added_tokens.json": { "<a>": next }, ...config(decoder()) },
    text: "<a>",
    ids: spell("<a>"),
    warns: /added_tokens\.json, <a>/
  },
  "special tokens that tokenizer.json lacks": {
    folder: config({ additional_special_tokens: ["<c>"], image_token: "<b>", pad_token: "<a>" }),
    text: "<a><b><c>",
    ids: [next, next + 1, next + 2],
    named: { pad_token: "<a>", image_token: "<b>" },
    warns: /pad_token names <a>.*id 266.*image_token.*additional_special_tokens/s
  },
  "a special token that is a word of the vocabulary": {
    folder: config({ eos_token: "tab" }),
    text: "table",
    ids: [idOf("tab"), ...spell("le")],
    named: { eos_token: "tab" }
  },
  "special_tokens_map.json against an older config": {
    folder: {
      ...config({ eos_token: "<|pad|>", bos_token: "<|pad|>" }),
      ...tokenMap({ eos_token: { content: "<|im_end|>" }, bos_token: null })
    },
    named: { eos_token: "<|im_end|>" },
    warns: /tokenizer_config\.json, eos_token.*bos_token/s
  },
  "special_tokens_map.json beside added_tokens_decoder": {
    folder: {
      ...config({ ...decoder(), eos_token: "<|pad|>" }),
      ...tokenMap({ eos_token: "<|im_end|>", pad_token: "<|pad|>" })
    },
    named: { eos_token: "<|pad|>" },
    warns: /special_tokens_map\.json, eos_token.*pad_token/s
  },
  "extra_special_tokens against additional_special_tokens": {
    folder: config({ extra_special_tokens: ["tab"], additional_special_tokens: ["<a>"] }),
    text: "table<a>",
    ids: [idOf("tab"), ...spell("le<a>")],
    warns: /additional_special_tokens \(<a>\)/
  },
  "extra_special_tokens by name, beside a list": {
    folder: config({ extra_special_tokens: { image_token: "<|pad|>" }, additional_special_tokens: ["tab"] }),
    text: "table",
    ids: [idOf("tab"), ...spell("le")],
    named: { image_token: "<|pad|>" }
  },
  "additional_special_tokens in both files": {
    folder: {
      ...config({ additional_special_tokens: ["<|pad|>"] }),
      ...tokenMap({ additional_special_tokens: ["<a>"] })
    },
    text: "<a>",
    ids: spell("<a>"),
    warns: /special_tokens_map\.json, additional_special_tokens/
  },
  "additional_special_tokens in the map alone": {
    folder: tokenMap({ additional_special_tokens: ["tab"] }),
    text: "table",
    ids: [idOf("tab"), ...spell("le")]
  },
  "tokens that are left to the class": {
    folder: { ...sentencePiece({}), ...config({ tokenizer_class: "LlamaTokenizerFast", unk_token: null }) },
    text: "a<s>a",
    ids: [3, 5, 2],
    named: { bos_token: "<s>", eos_token: "</s>" }
  },
  "truncation, padding and a longest length": {
    folder: {
      ...definition({
        truncation: { direction: "Right", max_length: 2, strategy: "LongestFirst", stride: 0 },
        padding: { strategy: { Fixed: 9 }, direction: "Left", pad_id: end, pad_type_id: 0, pad_token: "<|im_end|>" }
      }),
      ...config({ model_max_length: 2 })
    },
    text: "wxyz",
    ids: spell("wxyz"),
    named: { pad_token: "<|im_end|>" }
  },
  "add_bos_token and add_eos_token": {
    folder: config({ bos_token: "<|pad|>", eos_token: "<|pad|>", add_bos_token: true, add_eos_token: true }),
    text: "x",
    ids: spell("x"),
    named: { bos_token: "<|pad|>", eos_token: "<|pad|>" }
  },
  "a clean-up of spaces, for BPE": {
    folder: config({ clean_up_tokenization_spaces: true }),
    text: "x .",
    ids: spell("x .")
  },
  "a clean-up of spaces that is forced": {
    folder: config({
      clean_up_tokenization_spaces: true,
      clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output: true
    }),
    text: "x .",
    ids: spell("x ."),
    warns: /clean_up_tokenization_spaces/,
    differsIn: ["decoded"]
  },
  "add_prefix_space, with no class to apply it": {
    folder: config({ add_prefix_space: true }),
    text: "x",
    ids: spell("x"),
    warns: /add_prefix_space \(true\)/
  },
  "add_prefix_space, with a class that applies it": {
    folder: { ...sentencePiece({}), ...config({ tokenizer_class: "LlamaTokenizer", add_prefix_space: false }) },
    text: "a",
    ids: [3],
    named: llamaTokens,
    warns: /add_prefix_space \(false\)/,
    differsIn: ["ids"]
  },
  "legacy against the file's prefix": {
    folder: { ...sentencePiece({}), ...config({ tokenizer_class: "LlamaTokenizer", legacy: true }) },
    text: "<s>a",
    ids: [5, 2],
    named: llamaTokens,
    warns: /legacy \(true\)/,
    differsIn: ["ids", "decoded"]
  },
  "a Metaspace that splits": { folder: sentencePiece({ split: true }), text: "a  a", ids: [3, 1, 3] },
  "a Metaspace that does not": { folder: sentencePiece({}), text: "a a", ids: [1, 4, 2], decoded: "a a" },
  "a Metaspace that puts no space first": { folder: sentencePiece({ prepend_scheme: "never" }), text: " a", ids: [3] },
  dropout: {
    folder: definition({ model: { ...base.model, dropout: 1 } }),
    text: "table",
    ids: [idOf("table")],
    warns: /dropout/,
    differsIn: ["ids"]
  },
  "settings that are for other code": {
    folder: config({ tokenizer_class: "Mine", fix_mistral_regex: true, chat_control_tokens: ["<|pad|>", "User:"] }),
    warns: /tokenizer_class \(Mine\).*fix_mistral_regex.*chat_control_tokens \(User:\)/s
  },
  "a template file beside the config's templates": {
    folder: { "chat_template.jinja": "file", ...config({ chat_template: [{ name: "tool_use", template: "listed" }] }) },
    templates: ["file", "file"]
  },
  "a default among the additional templates": {
    folder: { "chat_template.jinja": "file", "additional_chat_templates/default.jinja": "more" },
    templates: ["more", "more"]
  },
  "a file for tools beside the config's default": {
    folder: { "additional_chat_templates/tool_use.jinja": "tools", ...config({ chat_template: "entry" }) },
    templates: ["entry", "tools"],
    differsIn: ["templates"]
  },
  "templates by name": {
    folder: config({ chat_template: { default: "plain", tool_use: "tools", rag: "other" } }),
    templates: ["plain", "tools"]
  },
  "a template that is listed twice": {
    folder: config({ chat_template: ["first", "last"].map((template) => ({ name: "default", template })) }),
    templates: ["last", "last"]
  },
  "a processor's template beside the config's": {
    folder: { "chat_template.json": { chat_template: "processor" }, ...config({ chat_template: "entry" }) },
    templates: ["entry", "entry"]
  },
  "a processor's template alone": {
    folder: { "chat_template.json": { chat_template: "processor" } },
    warns: /chat_template\.json/
  }
}

export interface Refused {
  readonly folder: Folder
  readonly says: RegExp
  /** A text, and the ids that transformers gives it. */
  readonly transformers?: readonly [string, ReadonlyArray<number>]
}

const splitting = (step: object) =>
  definition({ pre_tokenizer: { type: "Sequence", pretokenizers: [step, byteLevel] } })
const atA = { type: "Split", pattern: { String: "a" }, invert: false }

export const refused: Readonly<Record<string, Refused>> = {
  "a token with two ids": {
    folder: config({ added_tokens_decoder: { [next]: { ...flags, content: "<|im_end|>" } } }),
    says: /added_tokens_decoder of tokenizer_config\.json, <\|im_end\|> has the id 266.*264/,
    transformers: ["<|im_end|>", [end]]
  },
  "an id with two tokens": {
    folder: config(decoder({ [end]: { ...flags, content: "<a>" } })),
    says: /<a> has the id 264.*266/,
    transformers: ["<a>", [next]]
  },
  "a gap in added_tokens.json": {
    folder: { "added_tokens.json": { "<a>": next + 5 } },
    says: /added_tokens\.json, <a> has the id 271/,
    transformers: ["<a>", [next]]
  },
  "a gap in tokenizer.json": {
    folder: definition({ added_tokens: [...added, { ...flags, id: next + 5, content: "<a>" }] }),
    says: /added_tokens of tokenizer\.json, <a> has the id 271/,
    transformers: ["<a>", [next]]
  },
  split_special_tokens: {
    folder: config({ split_special_tokens: true }),
    says: /split_special_tokens/,
    transformers: ["<|pad|>", spell("<|pad|>")]
  },
  single_word: {
    folder: config(decoder({ [next]: { content: "xy", single_word: true } })),
    says: /single_word.*xy/,
    transformers: ["xyz", spell("xyz")]
  },
  "a Split that merges": {
    folder: splitting({ ...atA, behavior: "MergedWithPrevious" }),
    says: /MergedWithPrevious of Split/,
    transformers: ["tab", [idOf("ta"), ...spell("b")]]
  },
  "an inverted Split that keeps the rest": {
    folder: splitting({ ...atA, behavior: "Isolated", invert: true }),
    says: /inverted behavior Isolated/,
    transformers: ["tab", spell("tab")]
  },
  "isolated punctuation": { folder: splitting({ type: "Punctuation", behavior: "Isolated" }), says: /Punctuation/ },
  fast_tokenizer_files: {
    folder: config({ fast_tokenizer_files: ["tokenizer.4.0.json"] }),
    says: /fast_tokenizer_files/
  },
  "a compiled normalizer": { folder: definition({ normalizer: { type: "Precompiled" } }), says: /Precompiled/ },
  "a prefix for subwords": {
    folder: definition({ model: { ...base.model, continuing_subword_prefix: "##" } }),
    says: /continuing_subword_prefix/
  },
  "whole words": { folder: definition({ model: { ...base.model, type: "WordLevel" } }), says: /WordLevel/ },
  "bytes for a Unigram model": {
    folder: definition({ added_tokens: [], model: { type: "Unigram", vocab: [["a", 0]], byte_fallback: true } }),
    says: /byte_fallback/
  },
  "no vocabulary": { folder: definition({ model: {} }), says: /tokenizer\.json cannot be loaded.*vocab/ },
  "an added token with no text": {
    folder: config({ added_tokens_decoder: { 1: {} } }),
    says: /tokenizer_config\.json is not valid.*added_tokens_decoder/
  }
}
