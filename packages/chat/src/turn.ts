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
export const question: Message = { role: "user", content: marker }

export const unusable = (message: string, remedy: string): Rendered<never> =>
  Result.fail(new ChatError({ reason: "Template", message, remedy }))

export const closesReasoning = (prompt: string): boolean => prompt.trimEnd().endsWith("</think>")

const after = (start: string, whole: string): string | undefined =>
  whole.startsWith(start) ? whole.slice(start.length) : undefined

/** The reasoning as one block, which is empty if there is none, and the message without it. */
const splitReasoning = (message: Reply): readonly [block: string, answer: Reply] => {
  const inline = /^.*<\/think>\s*/s.exec(message.content)?.[0] ?? ""
  const field = message.reasoning ? `<think>\n${message.reasoning}\n</think>\n\n` : ""
  return [field + inline, { ...message, content: message.content.slice(inline.length), reasoning: undefined }]
}

/**
 * The turn with the reasoning that the template drops, if the template shows that its model writes `<think>`: its prompt
 * opens that, or it cuts that out of a message. `own` is its render of the message.
 */
const restoreReasoning = (
  whole: (reply: Reply) => Rendered,
  prompt: string,
  own: string,
  message: Reply
): Rendered<string | undefined> =>
  Result.gen(function* () {
    const [block, answer] = splitReasoning(message)
    const reasons = block.replaceAll(/<\/?think>/g, "").trim() !== ""
    const bare = block === "" ? own : yield* whole(answer)
    if (own.startsWith(prompt) && (!reasons || own !== bare)) return undefined
    const opening = /<think>\s*$/.exec(prompt)
    const rest = after(prompt.slice(0, opening?.index), bare)?.replace(/^\s*(<think>\s*)?<\/think>\s*/, "")
    if (rest === undefined) return undefined
    if (opening) return (block.replace(/^\s*<think>\s*/, "") || "\n</think>\n\n") + rest
    const probe = yield* whole({ ...answer, content: `<think>${marker}_thought</think>${marker}` })
    return probe.includes(`${marker}_thought`) ? undefined : block + rest
  })

/** Renders `message` as the last turn, where most templates keep its reasoning, as it was when it was sampled. */
export const writeTurn = (
  render: Render,
  message: Reply,
  tools: ReadonlyArray<ToolSpec>,
  restores: boolean
): Rendered<WrittenTurn> =>
  Result.gen(function* () {
    const whole = (reply: Reply): Rendered => render([question, reply], tools, false)
    const prompt = yield* render([question], tools, true)
    const own = yield* whole(message)
    const isOff = closesReasoning(prompt)
    let text =
      (restores && !isOff ? yield* restoreReasoning(whole, prompt, own, message) : undefined) ?? after(prompt, own)
    if (text === undefined && isOff)
      text = after(
        prompt,
        yield* whole({ ...message, content: withoutReasoning(message.content), reasoning: undefined })
      )
    if (text !== undefined) return { before: prompt.slice(prompt.lastIndexOf(marker)), text }
    return yield* unusable(
      "The chat template starts an assistant's message differently from a turn that the model is asked for.",
      "Check that thinking and the template's variables suit the messages."
    )
  })
