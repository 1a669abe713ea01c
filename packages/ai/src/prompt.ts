/** An Effect AI prompt as our messages. */
import { Json, type Message } from "@effect-grpo/core"
import { Predicate } from "effect"
import { Prompt } from "effect/ai"

const textOf = (parts: ReadonlyArray<Prompt.Part>, type: "text" | "reasoning"): string =>
  parts.map((part) => (part.type === type ? part.text : "")).join("")

/** What a model reads of a tool's result. */
export const resultText = (result: unknown, modelOutput?: ReadonlyArray<Prompt.ToolModelOutputPart>): string =>
  modelOutput ? Prompt.toolModelOutputToText(modelOutput) : Predicate.isString(result) ? result : Json.stringify(result)

export const hasFiles = ({ content }: Prompt.Prompt): boolean =>
  content.some((message) => message.role !== "system" && message.content.some(({ type }) => type === "file"))

export const toMessages = ({ content }: Prompt.Prompt): ReadonlyArray<Message> =>
  content.flatMap((message): ReadonlyArray<Message> => {
    if (message.role === "system") return [{ role: "system", content: message.content }]
    if (message.role === "user") return [{ role: "user", content: textOf(message.content, "text") }]
    if (message.role === "tool") {
      return message.content.flatMap((part) =>
        part.type === "tool-result"
          ? { role: "tool", name: part.name, content: resultText(part.result, part.modelOutput) }
          : []
      )
    }
    const toolCalls = message.content.flatMap((part) =>
      part.type === "tool-call"
        ? { name: part.name, arguments: Json.object(Predicate.isObject(part.params) ? part.params : {}) }
        : []
    )
    return [
      {
        role: "assistant",
        content: textOf(message.content, "text"),
        reasoning: textOf(message.content, "reasoning") || undefined,
        toolCalls
      }
    ]
  })
