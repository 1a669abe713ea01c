/** `Chat` from a model's own tokenizer and chat template. */
import { Chat, ChatError, Json, ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { FormerEncoding, quote } from "@effect-grpo/core/internal"
import { Cache, Effect, Layer, Result } from "effect"
import { makeConversations } from "./conversations.ts"
import { type ChatFiles, readChatFiles } from "./files.ts"
import { encodePlainText } from "./plainText.ts"
import { makeFormat } from "./thinking.ts"
import * as Tokenizer from "./Tokenizer.ts"

/** What the model's template is given besides the conversation. */
export interface Options {
  /** Whether the model reasons before it answers. By default, what its template does. */
  readonly thinking?: boolean | undefined
  /** Passed to the template, as in `{ date_string: "1 May 2025" }`. */
  readonly variables?: Readonly<Record<string, unknown>> | undefined
}

const readTokenizer = Effect.gen(function* () {
  const files = yield* readChatFiles
  const tokenizer = yield* Effect.fromResult(Tokenizer.make(files.tokenizer))
  return { files, tokenizer, plainText: encodePlainText(tokenizer, files.specialTokens.eos_token) }
})

const unread = ({ templates }: ChatFiles, variables: object): ReadonlyArray<string> =>
  Object.keys(variables)
    .filter((name) => !new RegExp(String.raw`\b${RegExp.escape(name)}\b`).test(templates!.plain + templates!.withTools))
    .map((name) => `The chat template does not read the variable ${quote(name)}.`)

const make = Effect.fn("ChatTemplate.load")(function* (
  options: Options
): Effect.fn.Return<Chat["Service"], ChatError | ModelFilesError, ModelFiles> {
  const { files, plainText, tokenizer } = yield* readTokenizer
  const { specialTokens, templates } = files
  if (templates === undefined) {
    return yield* new ChatError({
      reason: "Template",
      message: `${(yield* ModelFiles).id} has no chat template, so it is probably a base model.`,
      remedy: "Use the model's instruct version, or put a chat_template.jinja in its folder."
    })
  }
  const withVariables = (variables: object, isFormer: boolean) =>
    Effect.flatMap(
      Effect.fromResult(
        makeFormat(templates, { ...specialTokens, ...options.variables, ...variables }, options.thinking, isFormer)
      ),
      (format) => makeConversations(files, tokenizer, format)
    )
  const own = yield* withVariables({}, false)
  const former = yield* Effect.cached(Effect.suspend(() => withVariables({}, true)))
  const byVariables = yield* Cache.make({
    capacity: 64,
    lookup: (json: string) =>
      withVariables(Object.fromEntries(Result.getOrThrow(Json.parse(json)) as Json.JsonObject), false)
  })
  const warned = new Set<string>()

  return {
    ...own,
    description: { thinking: options.thinking ?? null, variables: options.variables ?? {} },
    plainText,
    demonstration: Effect.fnUntraced(function* (messages, tools, { onOmit, variables } = {}) {
      const current = variables ? Cache.get(byVariables, Json.stringify(variables)) : Effect.succeed(own)
      const { demonstration } = yield* (yield* FormerEncoding) ? former : current
      const { omitted, ...row } = yield* demonstration(messages, tools)
      for (const sentence of new Set([...omitted, ...unread(files, variables ?? {})])) {
        if (onOmit) onOmit(sentence)
        else if (warned.size < warned.add(sentence).size) yield* Effect.logWarning(sentence)
      }
      return row
    })
  }
})

/**
 * The model's own template and call syntax. A template without tools is given them, and one whose calls cannot be
 * read fails here, before anything is sampled.
 */
export const layer = (options: Options = {}): Layer.Layer<Chat, ChatError | ModelFilesError, ModelFiles> =>
  Layer.effect(Chat, make(options))

/** For rows of plain text, which need no template, so it suits a base model too. It refuses conversations. */
export const layerPlainText: Layer.Layer<Chat, ChatError | ModelFilesError, ModelFiles> = Layer.effect(
  Chat,
  Effect.map(readTokenizer, ({ files, plainText, tokenizer }) => {
    const refuse = () =>
      Effect.fail(
        new ChatError({
          reason: "Template",
          message: "This Chat has no template, so it takes plain text only.",
          remedy: "Use ChatTemplate.layer for conversations."
        })
      )
    return {
      description: { thinking: null, variables: {} },
      stopTokens: [tokenizer.idOf(files.specialTokens.eos_token ?? "") ?? files.endIds].flat(),
      prompt: refuse,
      continuation: refuse,
      demonstration: refuse,
      decode: tokenizer.decode,
      parse: (tokens) => ({ content: tokenizer.decode(tokens), calls: [] }),
      plainText
    }
  })
)
