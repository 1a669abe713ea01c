import { createOpenAICompatible } from "@ai-sdk/openai-compatible"
import { expect, it } from "@effect/vitest"
import { jsonSchema, stepCountIs, streamText } from "ai"
import { Effect, Logger, Redacted } from "effect"
import { ComputeError } from "effect-grpo"
import { OpenAiAgent } from "effect-grpo/ai"
import { MockEnvironment, MockPolicy, MockRunStore } from "effect-grpo/testing"
import { Evaluation } from "effect-grpo/train"
import { vi } from "vitest"
import { seeded } from "../../../test/support/random.ts"
import { readRequest } from "../src/api/request.ts"
import { adding, addTool, clientOf, served, user } from "./support.ts"

const hello = { model: "any", messages: [user("Hello")] }

it.live("OpenAI's client completes a streamed tool loop", () =>
  served({ turns: adding }, async ({ client }) => {
    const tool = { ...addTool, function: { ...addTool.function, parse: JSON.parse, function: ({ a, b }) => a + b } }
    const pieces: Array<string> = []
    const loop = client.chat.completions
      .runTools({ ...hello, tools: [tool], stream: true })
      .on("content", (piece) => pieces.push(piece))
    expect(await loop.finalContent()).toBe("It is 3.")
    expect(pieces.join("")).toBe("Let me see.It is 3.")
    expect(pieces.length).toBeGreaterThan(10)
    expect(loop.allChatCompletions().map(({ choices }) => choices[0].finish_reason)).toEqual(["tool_calls", "stop"])
  })
)

it.live("Vercel's AI SDK completes a streamed tool loop", () =>
  served({ turns: adding }, async ({ url }) => {
    const result = streamText({
      model: createOpenAICompatible({ name: "local", baseURL: url, includeUsage: true })("any"),
      prompt: "Hello",
      tools: { add: { inputSchema: jsonSchema(addTool.function.parameters), execute: ({ a, b }) => a + b } },
      stopWhen: stepCountIs(3)
    })
    expect(await result.steps).toMatchObject([
      { reasoningText: "Hm.", text: "Let me see.", toolResults: [{ output: 3 }] },
      { text: "It is 3.", finishReason: "stop", usage: { outputTokens: 9 } }
    ])
  })
)

it.live("Effect AI's client plays an episode through it", () =>
  served({}, async ({ url }) => {
    const services = [
      OpenAiAgent.layer({ baseUrl: url, model: "any", apiKey: null }),
      MockEnvironment.layer(),
      MockRunStore.layer(),
      Logger.layer([])
    ]
    const { summary } = await Effect.runPromise(
      Effect.provide(Evaluation.run({ name: "served", numGenerations: 2 }), services)
    )
    expect([summary.outcome, summary.endings.failed]).toEqual([1, 0])
  })
)

it.live("a whole answer has its reasoning apart, its calls as they were spelt, and its usage", () =>
  served({ turns: adding }, async ({ client, history }) => {
    const { choices, usage } = await client.chat.completions.create({ ...hello, tools: [addTool], n: 2 })
    const call = { type: "function", function: { name: "add", arguments: '{"b":2.0,"a":1}' } }
    const choice = {
      finish_reason: "tool_calls",
      message: { content: "Let me see.", reasoning_content: "Hm.", tool_calls: [call] }
    }
    expect(choices).toMatchObject([0, 1].map((index) => ({ index, ...choice })))
    expect(choices[0].message.tool_calls[0].id).not.toBe(choices[1].message.tool_calls[0].id)
    const [prompt, sampled] = [history.samples[0].context.length, 2 * (adding({ context: "" }).length + 1)]
    expect(usage).toEqual({ prompt_tokens: prompt, completion_tokens: sampled, total_tokens: prompt + sampled })
    expect([history.samples.map(({ key }) => key.episode), history.open.size]).toEqual([[0, 1], 0])
  })
)

it.live.each([
  [{ max_tokens: 3 }, "One", "length"],
  [{ max_completion_tokens: 5 }, "One, ", "length"],
  [{ stop: ", t" }, "One", "stop"],
  [{ stop: ["three", "two!"] }, "One, two, ", "stop"],
  [{ top_p: 1, n: null, user: "u", logit_bias: {}, response_format: { type: "text" } }, "One, two, three.", "stop"]
])("%j gives the same streamed and whole", ([fields, content, finish_reason]) =>
  served({ turns: ["One, two, three."] }, async ({ client }) => {
    const request = { ...hello, ...fields, logprobs: true }
    const [whole] = (await client.chat.completions.create(request)).choices
    expect(whole).toMatchObject({ message: { content }, finish_reason })
    expect(whole.logprobs.content[0]).toEqual({
      token: "O",
      logprob: MockPolicy.logprob(79),
      bytes: [79],
      top_logprobs: []
    })
    const chunks = (await Array.fromAsync(await client.chat.completions.create({ ...request, stream: true }))).map(
      ({ choices }) => choices[0]
    )
    expect(chunks.map(({ delta }) => delta.content ?? "").join("")).toBe(content)
    expect(chunks.flatMap(({ logprobs }) => logprobs?.content ?? [])).toEqual(whole.logprobs.content)
    expect(chunks.at(-1).finish_reason).toBe(finish_reason)
  })
)

it.live("a seed fixes the random numbers, none offers no tools, and results are put in the order of their calls", () =>
  served({ turns: ["CALL add {}\nCALL add {}"] }, async ({ client, history, post }) => {
    for (const seed of ["9007199254740993", "9007199254740993", "9007199254740992", "null", "null"])
      await post(`{"messages": ${JSON.stringify(hello.messages)}, "seed": ${seed}, "temperature": 0}`)
    const seeds = history.samples.map(({ key }) => key.seed)
    expect(seeds.map((seed) => seeds.indexOf(seed))).toEqual([0, 0, 2, 3, 4])
    expect(history.samples[0].temperature).toBe(0)

    const ask = async (more) =>
      (await client.chat.completions.create({ ...hello, tools: [addTool], ...more })).choices[0].message
    expect((await ask({ parallel_tool_calls: false })).tool_calls).toHaveLength(1)
    const turn = await ask({})
    const results = turn.tool_calls.map(({ id }, at) => ({
      role: "tool",
      tool_call_id: id,
      content: [{ type: "text", text: `${at}` }]
    }))
    await ask({ tool_choice: "none", messages: [{ role: "developer", content: "Be." }, turn, ...results.toReversed()] })
    expect(history.samples.at(-1).context).toBe(
      "system: Be.¶\nassistant: CALL add {}\nCALL add {}¶\ntool: 0¶\ntool: 1¶\nassistant: "
    )
  })
)

it.live("what cannot be honoured is a 400 that names it, before anything is sampled", () =>
  served({ contextLength: 100 }, async ({ history, post }) => {
    const withCall = (text: string) => [
      { role: "assistant", tool_calls: [{ function: { name: "a", arguments: text } }] }
    ]
    const cases = [
      ...Object.entries({
        top_p: 1.5,
        top_k: 0.5,
        frequency_penalty: 1,
        logit_bias: { 5: 1 },
        top_logprobs: 3,
        tool_choice: "required",
        response_format: { type: "json_object" },
        reasoning_effort: "low",
        constructor: 1,
        temperature: -1,
        n: 1000,
        max_tokens: 0,
        stop: [""],
        messages: []
      }).map(([name, value]) => [{ [name]: value }, name]),
      [{ messages: undefined }, "messages"],
      [{ tools: [{ type: "web_search" }] }, "tools[0]"],
      [{ messages: [user("a"), { role: "function", content: "" }] }, "messages[1]"],
      [{ messages: [{ role: "user" }] }, "messages[0].content"],
      [{ messages: [{ role: "user", content: [{ type: "image_url", image_url: {} }] }] }, "messages[0].content"],
      [{ messages: withCall("[1]") }, "messages[0].tool_calls[0].function.arguments"]
    ]
    for (const [fields, param] of cases) {
      const response = await post({ ...hello, stream: true, ...fields })
      const error = { param, type: "invalid_request_error", message: expect.stringContaining(param) }
      expect([response.status, await response.json()]).toMatchObject([400, { error }])
    }
    for (const length of [100, 10_000])
      expect(await (await post({ messages: [user("x".repeat(length))] })).json()).toMatchObject({
        error: { code: "context_length_exceeded" }
      })
    expect([(await post("{")).status, (await post("[]")).status, (await post(" ".repeat(2 ** 23 + 1))).status]).toEqual(
      [400, 400, 413]
    )
    expect(history.samples).toEqual([])
  })
)

it.live("lists its model, and needs its key", () =>
  served(
    {},
    async ({ client, url }) => {
      await expect(client.models.list()).rejects.toMatchObject({ status: 401, code: "invalid_api_key" })
      const own = clientOf({ baseURL: url, apiKey: "open-sesame" })
      expect((await own.models.list()).data).toMatchObject([{ id: "owner/name", object: "model" }])
      expect(await own.models.retrieve("owner/name")).toMatchObject({ id: "owner/name" })
      await expect(own.models.retrieve("other")).rejects.toMatchObject({ status: 404, code: "model_not_found" })
      await expect(own.responses.create({ model: "m", input: "Hi" })).rejects.toThrow(/404 .*chat completions/)
    },
    { model: "owner/name", apiKey: Redacted.make("open-sesame") }
  )
)

it.live("a full queue is a 429, and a client that hangs up gives back its places", () =>
  served({ before: { sample: () => Effect.never } }, async ({ history, post }) => {
    const hangUp = new AbortController()
    for (const stream of [true, false]) post({ ...hello, n: 128, stream }, { signal: hangUp.signal }).catch(() => {})
    await vi.waitUntil(() => history.open.size === 256, 20_000)
    const refused = await post(hello)
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "1"])
    hangUp.abort()
    await vi.waitUntil(async () => history.open.size === 0 && (await post({})).status === 400, 20_000)
  })
)

it.live("the device's failure is a 500, or an error in the stream", () =>
  served(
    { before: { sample: () => new ComputeError({ reason: "DeviceLost", message: "Lost.", remedy: "Restart." }) } },
    async ({ client }) => {
      await expect(client.chat.completions.create(hello)).rejects.toMatchObject({ status: 500, type: "server_error" })
      await expect(client.chat.completions.stream(hello).finalContent()).rejects.toThrow("Lost. Restart.")
    }
  )
)

it("any value in any place of a request is read, or refused with a 400", () => {
  const random = seeded(1)
  const call = { id: "1", type: "function", function: { name: "add", arguments: "{}" } }
  const messages = [
    { role: "user", content: [{ type: "text", text: "a" }] },
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "1", content: "3" }
  ]
  const whole = {
    messages,
    tools: [addTool],
    stop: ["a"],
    n: 1,
    seed: 1,
    top_p: 1,
    tool_choice: "auto",
    stream_options: { include_usage: true }
  }
  const spoil = (value) => {
    if (random.next() < 0.03) return random.pick([null, -1, 0.5, 1e99, "", "__proto__", true, [], [[]], [null], {}])
    if (typeof value !== "object") return value
    return Array.isArray(value)
      ? value.map(spoil)
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, spoil(item)]))
  }
  const outcomes = Array.from({ length: 1000 }, () => readRequest(JSON.stringify(spoil(whole))).failure?.status ?? 200)
  expect([...new Set(outcomes)].sort((a, b) => a - b)).toEqual([200, 400])
})

it.live("top_p, top_k and min_p reach the sampler", () =>
  served({}, async ({ history, post }) => {
    await post({ messages: [user("a")], top_p: 0.8, top_k: 20, min_p: 0.05 })
    await post({ messages: [user("a")], top_p: 0, top_k: -1 })
    expect(history.samples).toMatchObject([
      { topP: 0.8, topK: 20, minP: 0.05 },
      { topP: 1e-9, topK: 0 }
    ])
  })
)
