/** The text that a model would write for a message. A template made for inference may drop its reasoning. */
import { ChatError, type Message, type ToolSpec } from "@effect-grpo/core"
import { withoutReasoning } from "@effect-grpo/core/internal"
import { Result } from "effect"

export type Rendered<A = string> = Result.Result<A, ChatError>
export type Render = (
  messages: ReadonlyArray<Message>,
  tools: ReadonlyArray<ToolSpec>,
  addGenerationPrompt: boolean
) => Rendered
export type Reply = Extract<Message, { readonly role: "assistant" }>

export interface WrittenTurn {
  /** With the template's ending. */
  readonly text: string
  /** A little of the prompt before it. */
  readonly before: string
}

const marker = "effect_grpo_marker"
const thought = "effect_grpo_thought"
export const question: Message = { role: "user", content: marker }

export const unusable = (message: string, remedy: string): Rendered<never> =>
  Result.fail(new ChatError({ reason: "Template", message, remedy }))

/** With thinking off, the prompts of the larger Gemma 4 models end with it. An earlier turn never has it. */
const emptyThought = "<|channel>thought\n<channel|>"

export const closesReasoning = (prompt: string): boolean =>
  prompt.trimEnd().endsWith("</think>") || prompt.endsWith(emptyThought)

const emptyBlock = /^\s*(<think>\s*)?<\/think>\s*/

const after = (start: string, whole: string): string | undefined =>
  whole.startsWith(start) ? whole.slice(start.length) : undefined

/** The reasoning as one block, which is empty if there is none, and the message without it. */
const splitReasoning = (message: Reply): readonly [block: string, answer: Reply] => {
  const inline = /^.*<\/think>\s*/s.exec(message.content)?.[0] ?? ""
  const field = message.reasoning ? `<think>\n${message.reasoning}\n</think>\n\n` : ""
  return [field + inline, { ...message, content: message.content.slice(inline.length), reasoning: undefined }]
}

const keepsReasoning = (whole: (reply: Reply) => Rendered, message: Reply): Rendered<boolean> => {
  const content = message.content.replaceAll("</think>", `${thought}$&`)
  const marked = { ...message, content, reasoning: message.reasoning && thought }
  const count = (text: string): number => text.split(thought).length
  return Result.map(whole(marked), (text) => count(text) >= count(content + marked.reasoning))
}

/**
 * The turn with the reasoning that the template drops, if the template shows that its model writes `<think>`: it opens
 * such a block, or cuts one out of a message. `text` is the turn as the template has it.
 */
const restoreReasoning = (
  whole: (reply: Reply) => Rendered,
  prompt: string,
  message: Reply,
  text: string | undefined
): Rendered<string | undefined> =>
  Result.gen(function* () {
    const [block, answer] = splitReasoning(message)
    const reasons = block.replaceAll(/<\/?think>/g, "").trim() !== ""
    // A template that reads only the field writes an empty block before one that is in the content.
    const doubles = reasons && emptyBlock.test(text ?? "")
    if (text !== undefined && !doubles && (!reasons || (yield* keepsReasoning(whole, message)))) return text
    const opening = /<think>\s*$/.exec(prompt)
    const rest = after(prompt.slice(0, opening?.index), yield* whole(answer))?.replace(emptyBlock, "")
    if (rest === undefined) return text
    if (opening) return (block.replace(/^\s*<think>\s*/, "") || "\n</think>\n\n") + rest
    const cutsOut = !(yield* keepsReasoning(whole, { role: "assistant", content: "<think></think>." }))
    return doubles || cutsOut ? block + rest : text
  })

/**
 * Renders `message` as the last turn, where most templates keep its reasoning, as it was when it was sampled. Without
 * `restores` it is the first release's text.
 */
export const writeTurn = (
  render: Render,
  message: Reply,
  tools: ReadonlyArray<ToolSpec>,
  restores: boolean
): Rendered<WrittenTurn> =>
  Result.gen(function* () {
    const whole = (reply: Reply): Rendered => render([question, reply], tools, false)
    const prompt = yield* render([question], tools, true)
    let text = after(prompt, yield* whole(message))
    if (prompt.endsWith(emptyThought)) {
      const answer = yield* whole({ ...message, reasoning: undefined })
      text = after(prompt, answer) ?? after(prompt.slice(0, -emptyThought.length), answer)
    } else if (!closesReasoning(prompt)) {
      if (restores) text = yield* restoreReasoning(whole, prompt, message, text)
    } else if (text === undefined || (restores && text.includes("</think>"))) {
      const [, answer] = splitReasoning(message)
      text = after(prompt, yield* whole(restores ? answer : { ...answer, content: withoutReasoning(message.content) }))
    }
    if (text !== undefined) return { before: prompt.slice(prompt.lastIndexOf(marker)), text }
    return yield* unusable(
      "The chat template starts an assistant's message differently from a turn that the model is asked for.",
      "Check that thinking and the template's variables suit the messages."
    )
  })
