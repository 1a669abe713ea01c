/** A tokenizer and a `<function=` template for a model that knows no language. */
import { Json, type ToolCall } from "effect-grpo"

const controlTokens = ["<|im_start|>", "<|im_end|>"]
const noReasoning = "<think>\n\n</think>\n\n"

const template = `
{%- if tools %}<|im_start|>system{% for tool in tools %} {{ tool.function.name }}{% endfor %}<|im_end|>{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
  {%- if message.role == "assistant" %}{{ ${JSON.stringify(noReasoning)} }}{% else %}{{ " " }}{% endif %}
  {{- message.content }}
  {%- for call in message.tool_calls or [] %}
    {{- "<tool_call>\\n<function=" + call.function.name + ">\\n" }}
    {%- for key, value in call.function.arguments | items %}
      {{- "<parameter=" + key + ">\\n" + (value if value is string else value | tojson) + "\\n</parameter>\\n" }}
    {%- endfor %}
    {{- "</function>\\n</tool_call>" }}
  {%- endfor %}<|im_end|>
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
  {{- ${JSON.stringify(noReasoning)} if enable_thinking is false else "<think>\\n" }}
{%- endif %}`

/** As the template writes it. */
const spell = (call: ToolCall) => {
  const parameters = [...call.arguments].map(([key, value]) => {
    const text = typeof value === "string" ? value : Json.stringify(value).replaceAll('":', '": ')
    return `<parameter=${key}>\n${text}\n</parameter>\n`
  })
  return `<tool_call>\n<function=${call.name}>\n${parameters.join("")}</function>\n</tool_call>`
}

/** Byte-level tokenizers write each byte as a printable character. */
let moved = 0
const bytes = Array.from({ length: 256 }, (_, byte) =>
  String.fromCharCode((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : 256 + moved++)
)

/** All the calls of a turn are one token, so that a few steps teach them. So is each word of `text`. */
export const chatFiles = (turns: ReadonlyArray<ReadonlyArray<ToolCall>>, text: string) => {
  const added = [...new Set([...controlTokens, noReasoning, ...turns.map((calls) => calls.map(spell).join(""))])]
  const words = `system user assistant tool ${text}`.match(/[a-z]{2,}/gi)!.flatMap((word) => [word, bytes[32] + word])
  const vocabulary = [...new Set([...added, ...bytes, ...words])]
  const byteLevel = { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: true }
  const matching = { single_word: false, lstrip: false, rstrip: false, normalized: false }
  const tokenizer = {
    added_tokens: added.map((content, id) => ({ id, content, special: id < controlTokens.length, ...matching })),
    pre_tokenizer: byteLevel,
    decoder: byteLevel,
    model: {
      type: "BPE",
      ignore_merges: true,
      merges: [],
      vocab: Object.fromEntries(vocabulary.map((token, id) => [token, id]))
    }
  }
  return {
    size: vocabulary.length,
    files: {
      "tokenizer.json": JSON.stringify(tokenizer),
      "tokenizer_config.json": JSON.stringify({ eos_token: "<|im_end|>" }),
      "chat_template.jinja": template
    }
  }
}
