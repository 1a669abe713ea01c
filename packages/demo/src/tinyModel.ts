/** An untrained two-layer Llama with a tokenizer of the demo's own words, for when nothing can be downloaded. */
import { RunStoreError } from "@effect-grpo/core"
import { randomLlama } from "@effect-grpo/model/internal"
import { Effect, Random } from "effect"
import { mkdir, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { teams, trainTickets } from "./tickets.ts"

const controlTokens = ["<|im_start|>", "<|im_end|>"]

const template =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"

/** What surrounds the tickets in an episode. Other words are spelt out in bytes. */
const framing = `system user assistant Call a tool with JSON name description parameters type object properties string enum
required additionalProperties false Read the ticket, then route it. Send to team ${teams.join(" ")}
{"name": "read", "arguments": {}} {"name": "route", "arguments": {"team": "x"}} {"name":"x","x":{"x":["x"]}}`

/** Byte-level tokenizers write each byte as a printable character. */
const byteSymbols = (): ReadonlyArray<string> => {
  let moved = 0
  return Array.from({ length: 256 }, (_, byte) => {
    const printable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173)
    return String.fromCharCode(printable ? byte : 256 + moved++)
  })
}

const vocabulary = (): ReadonlyArray<string> => {
  const bytes = byteSymbols()
  const text = [framing, ...trainTickets.map((ticket) => ticket.text)].join("\n")
  const pieces = (text.match(/[A-Za-z]+|[^\sA-Za-z]+/g) ?? []).flatMap((piece) => [piece, bytes[32] + piece])
  return [...new Set([...controlTokens, ...bytes, ...pieces])]
}

const tokenizer = (tokens: ReadonlyArray<string>): unknown => {
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: true }
  const matching = { single_word: false, lstrip: false, rstrip: false, normalized: false }
  return {
    version: "1.0",
    added_tokens: controlTokens.map((content, id) => ({ id, content, special: true, ...matching })),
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

/** Writes the model as transformers would. It is the same every time. */
export const writeTinyModel = Effect.fnUntraced(function* (folder: string): Effect.fn.Return<void, RunStoreError> {
  const tokens = vocabulary()
  const random = yield* Random.withSeed(Random.Random, "tiny model")
  const sizes = {
    vocab_size: tokens.length,
    hidden_size: 256,
    intermediate_size: 256,
    num_hidden_layers: 2,
    num_attention_heads: 8,
    num_key_value_heads: 2,
    max_position_embeddings: 2048
  }
  const files = {
    ...randomLlama(sizes, () => random.nextDoubleUnsafe()),
    "tokenizer.json": JSON.stringify(tokenizer(tokens)),
    "tokenizer_config.json": JSON.stringify({ tokenizer_class: "PreTrainedTokenizerFast", eos_token: "<|im_end|>" }),
    "chat_template.jinja": template
  }
  yield* Effect.tryPromise({
    try: async () => {
      await mkdir(folder, { recursive: true })
      for (const [name, contents] of Object.entries(files)) await writeFile(join(folder, name), contents)
    },
    catch: (error) =>
      new RunStoreError({
        reason: "Io",
        message: `Cannot write the tiny model to ${folder} (${(error as NodeJS.ErrnoException).code}).`,
        remedy: "Choose a folder that you can write, on a disk with free space."
      })
  })
})
