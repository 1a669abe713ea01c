/** The tiny model's tokenizer and chat template, made for the demo's words. */
import { people, roles } from "./tickets.ts"

const controlTokens = ["<|im_start|>", "<|im_end|>"]

/** The fixed parts of a call are one token each, and tools are listed by name alone. Short episodes are quick. */
const callParts = ['<tool_call>{"name": "', '", "arguments": {', '"person": "', "}}</tool_call>"]

/** A name is the same token after a space as after a quote, so that it can be copied. */
const addedTokens = [...controlTokens, ...callParts, ...people]

const template = [
  "{% if tools %}<|im_start|>tools{% for tool in tools %} {{ tool.function.name }}{% endfor %}<|im_end|>{% endif %}",
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}",
  "{% for call in message.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}",
  "<|im_end|>{% endfor %}",
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
].join("")

/** Other words are spelt out in bytes. */
const words = `tools user assistant tool Read the ticket then notify its read ${roles.join(" ")}`.split(" ")

/** Byte-level tokenizers write each byte as a printable character. */
const byteSymbols = (): ReadonlyArray<string> => {
  let moved = 0
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
    return String.fromCharCode(printable ? byte : 256 + moved++)
  })
}

export const vocabulary = (): ReadonlyArray<string> => {
  const bytes = byteSymbols()
  return [...addedTokens, ...bytes, ...words.flatMap((word) => [word, bytes[32] + word])]
}

const tokenizer = (tokens: ReadonlyArray<string>): unknown => {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: true }
  const matching = { single_word: false, lstrip: false, rstrip: false, normalized: false }
  return {
    version: "1.0",
    added_tokens: addedTokens.map((content, id) => ({
      id,
      content,
      special: id < controlTokens.length,
      ...matching
    })),
    pre_tokenizer: byteLevel,
    decoder: byteLevel,
    // With `ignore_merges`, a word in the vocabulary is one token.
    model: {
      type: "BPE",
      ignore_merges: true,
      merges: [],
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id]))
    }
  }
}

export const chatFiles = (): Readonly<Record<string, string>> => ({
  "tokenizer.json": JSON.stringify(tokenizer(vocabulary())),
  "tokenizer_config.json": JSON.stringify({ tokenizer_class: "PreTrainedTokenizerFast", eos_token: "<|im_end|>" }),
  "chat_template.jinja": template
})
