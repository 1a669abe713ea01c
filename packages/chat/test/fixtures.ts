/** A byte-level tokenizer and small templates, each with the habits of one family of models. */
import { Effect, Layer } from "effect"
import { Chat, Json, type Message, type ToolSpec } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { MockModelFiles } from "effect-grpo/testing"

let unprintable = 0
const alphabet = Array.from({ length: 256 }, (_, byte) =>
  String.fromCodePoint((byte > 32 && byte < 127) || (byte > 160 && byte !== 173) ? byte : 256 + unprintable++)
)
const merges = [
  ["t", "a"],
  ["ta", "b"],
  ["tab", "l"],
  ["tabl", "e"],
  ["Ċ", "Ċ"],
  ["Ġ", "Â"]
]
const words = [...alphabet, ...merges.map((pair) => pair.join(""))]
const controls = ["<|pad|>", "<|im_start|>", "<|im_end|>", "<|python_tag|>"]

export const idOf = (token: string) => [...words, ...controls].indexOf(token)
export const end = idOf("<|im_end|>")

const byteLevel = { type: "ByteLevel", add_prefix_space: false, use_regex: true }
export const tokenizer = JSON.stringify({
  added_tokens: controls.map((content) => ({ id: idOf(content), content, special: true })),
  pre_tokenizer: { type: "Sequence", pretokenizers: [{ type: "Digits", individual_digits: true }, byteLevel] },
  decoder: byteLevel,
  model: { type: "BPE", vocab: Object.fromEntries(words.map((word, id) => [word, id])), merges }
})

/** One token for each byte: the spelling that a tokenizer would not choose for `table`. */
export const spell = (text: string) => [...new TextEncoder().encode(text)]

const header = String.raw`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

export const chatMl = String.raw`{% for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}${header}`

const withTools = (call: string, content = "{{ m.content }}") => String.raw`
{%- for tool in tools or [] %}{{ tool | tojson + '\n' }}{% endfor %}
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\n' }}${content}
{%- for call in m.tool_calls or [] %}${call}{% endfor %}{{ '<|im_end|>\n' }}
{%- endfor %}${header}`

const callAs = (key: string) =>
  `{{ '{"name": "' + call.function.name + '", "${key}": ' + call.function.arguments | tojson + '}' }}`

export const tagged = withTools(`<tool_call>${callAs("arguments")}</tool_call>`)
export const bare = withTools(callAs("parameters"))
export const unknownSyntax = withTools("<invoke name={{ call.function.name }}/>")

/** Keeps reasoning in the last message only, and can be told to skip it. */
export const forgetful = `${withTools(
  `<tool_call>${callAs("arguments")}</tool_call>`,
  `{% if m.role != 'assistant' %}{{ m.content }}{% elif not loop.last %}{{ m.content.split('</think>')[-1] }}
{%- elif '</think>' in m.content %}{{ m.content }}{% else %}<think></think>{{ m.content }}{% endif %}`
)}{% if add_generation_prompt and enable_thinking is false %}<think></think>{% endif %}`

/**
 * Writes calls as functions with parameters, and values as Python prints them. It keeps reasoning only after the user's
 * last message, and its prompt opens the reasoning unless that is turned off.
 */
export const functions = String.raw`
{%- set seen = namespace(user=0) %}
{%- for m in messages %}{% if m.role == 'user' %}{% set seen.user = loop.index %}{% endif %}{% endfor %}
{%- for tool in tools or [] %}{{ tool.function.name + '\n' }}{% endfor %}
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\n' }}
  {%- set parts = m.content.split('</think>') if m.role == 'assistant' else [m.content] %}
  {%- if m.role == 'assistant' and loop.index > seen.user %}
    {{- '<think>' + (parts[0].replace('<think>', '') if parts | length > 1 else m.reasoning_content or '') + '</think>' }}
  {%- endif %}
  {{- parts[-1] }}
  {%- for call in m.tool_calls or [] %}{{ '<tool_call>\n<function=' + call.function.name + '>\n' }}
    {%- for key, value in call.function.arguments | items %}{{ '<parameter=' + key + '>\n' }}
      {{- value | tojson if value is sequence and value is not string else value | string }}{{ '\n</parameter>\n' }}
    {%- endfor %}{{ '</function>\n</tool_call>' }}
  {%- endfor %}{{ '<|im_end|>\n' }}
{%- endfor %}${header}
{%- if add_generation_prompt %}<think>{{ '</think>' if enable_thinking is false else '' }}{% endif %}`

export const layer = (files: Record<string, string>, options?: ChatTemplate.Options) =>
  ChatTemplate.layer(options).pipe(Layer.provide(MockModelFiles.layer({ "tokenizer.json": tokenizer, ...files })))

export const load = (files: Record<string, string>, options?: ChatTemplate.Options) =>
  Effect.provide(Chat, layer(files, options))

export const chatWith = (template: string, options?: ChatTemplate.Options) =>
  load({ "chat_template.jinja": template }, options)

/** With no tools on offer, `parse` only decodes. The last token keeps a final end token in the text. */
export const decode = (chat: Chat["Service"], tokens: ReadonlyArray<number>) => chat.parse([...tokens, end], []).content

export const tools: ReadonlyArray<ToolSpec> = [
  { name: "look", description: "Looks.", inputSchema: Json.object({ type: "object" }) },
  { name: "sheet.done-1", description: "", inputSchema: null }
]

export const user = (content: string): Message => ({ role: "user", content })
export const result = (content: string): Message => ({ role: "tool", name: "look", content })
export const call = (values: Record<string, unknown>) => ({ name: "look", arguments: Json.object(values) })
export const calling = (values: Record<string, unknown>): Message => ({
  role: "assistant",
  content: "",
  toolCalls: [call(values)]
})
