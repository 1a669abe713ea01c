import { Effect, Layer } from "effect"
import { OpenAiServer } from "effect-grpo/serve"
import { MockChat, MockPolicy } from "effect-grpo/testing"
import OpenAI from "openai"

export const mocks = (policy: MockPolicy.Options<unknown>) => Layer.merge(MockChat.layer(), MockPolicy.layer(policy))

/** Calls `add`, and then repeats its result. */
export const adding = ({ context }: MockPolicy.Cue) => {
  const result = /tool: (.*)¶\nassistant: $/.exec(context)
  return result ? `It is ${result[1]}.` : `<think>Hm.</think>Let me see.\nCALL add {"b": 2.0, "a": 1}`
}

export const addTool = {
  type: "function",
  function: {
    name: "add",
    parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } }
  }
} as const

export const user = (content: string) => ({ role: "user" as const, content })

export const clientOf = ({ apiKey = "none", baseURL }: { apiKey?: string; baseURL: string }) =>
  new OpenAI({ apiKey, baseURL, maxRetries: 0 })

/** A test's body, with a server over the mocks. */
export const served = (
  policy: MockPolicy.Options<unknown>,
  body: (given) => Promise<unknown>,
  options: OpenAiServer.Options = {}
) =>
  Effect.gen(function* () {
    const { url } = yield* OpenAiServer.serve(options)
    const history = yield* MockPolicy.History
    const post = (request: unknown, init = {}) =>
      fetch(`${url}/chat/completions`, {
        method: "POST",
        body: typeof request === "string" ? request : JSON.stringify(request),
        ...init
      })
    yield* Effect.promise(() => body({ url, client: clientOf({ baseURL: url }), history, post }))
  }).pipe(Effect.provide(mocks(policy)))
