/** Evaluations through a scripted server that speaks OpenAI's chat completions. */
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted } from "effect"
import { Json } from "effect-grpo"
import { OpenAiAgent } from "effect-grpo/ai"
import { MockEnvironment, MockRunStore } from "effect-grpo/testing"
import { Evaluation } from "effect-grpo/train"
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { logsOf } from "../../train/test/support.ts"

const key = "sk-not-for-any-log"

const calling = (...calls: Array<[string, string]>) => ({
  tool_calls: calls.map(([name, input], at) => ({
    id: `call-${at}`,
    type: "function",
    function: { name, arguments: input }
  }))
})
const refusal = (status: number, message: string) => ({ status, error: { message } })

const tools = {
  "sheet.read": () => ({ text: "x".repeat(500) }),
  sheet_read: () => ({ text: "the other one" }),
  answer: (input) => ({ reward: Number(input.get("value") === "yes"), finished: true })
}
const answer = calling(["answer", '{"value":"yes"}'])

const evaluate = Effect.fnUntraced(function* (replies: Array<object>, settings = {}, body = {}) {
  const requests = []
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization, ...(await json(request)) })
    const { error, finish_reason = "stop", status = 200, whole, ...message } = replies.shift()
    const usage = { prompt_tokens: 100 + 30 * (requests.length - 1), completion_tokens: 10, total_tokens: 0 }
    const choices = [{ index: 0, finish_reason, message: { role: "assistant", content: null, ...message } }]
    response.writeHead(status, { "content-type": "application/json" })
    response.end(JSON.stringify(whole ?? (error ? { error } : { id: "a", model: "m", created: 1, choices, usage })))
  })
  yield* Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening"))
  yield* Effect.addFinalizer(() => Effect.sync(() => server.close()))
  const agent = OpenAiAgent.layer({
    baseUrl: `http://127.0.0.1:${server.address().port}/v1/`,
    model: "strong",
    body,
    apiKey: Redacted.make(key)
  })
  const run = Evaluation.run({ name: "hosted", numGenerations: 1, concurrency: 1, beginsRun: true, ...settings })
  const [[result, stored], logs] = yield* logsOf(
    Effect.provide(
      Effect.zip(Effect.result(run), MockRunStore.Contents),
      Layer.mergeAll(agent, MockEnvironment.layer({ tasks: 1, tools }), MockRunStore.layer())
    )
  )
  return { requests, logs, stored, error: result.failure, episodes: result.success?.trajectories }
})

it.live("plays an episode, under names that a hosted model accepts", () =>
  Effect.gen(function* () {
    const settings = { temperature: 0.5, maxCompletionLength: 100, maxToolResultLength: 40 }
    const { episodes, requests, stored } = yield* evaluate(
      [calling(["sheet_read_2", "{}"], ["sheet_read", "{}"]), answer],
      settings
    )
    expect(episodes).toMatchObject([{ ending: "finished", outcome: 1, tokens: [] }])
    expect(episodes[0].calls.map(({ name }) => name)).toEqual(["sheet.read", "sheet_read", "answer"])
    expect(requests[0]).toMatchObject({
      url: "/v1/chat/completions",
      authorization: `Bearer ${key}`,
      model: "strong",
      temperature: 0.5
    })
    expect(requests[0].tools.map((tool) => [tool.function.name, tool.function.strict])).toEqual([
      ["sheet_read_2", false],
      ["sheet_read", false],
      ["answer", false]
    ])
    expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([100, 90])
    expect(requests[1].messages.slice(2)).toEqual([
      { role: "tool", tool_call_id: "call-0", content: episodes[0].messages[2].content },
      { role: "tool", tool_call_id: "call-1", content: "the other one" }
    ])
    expect(episodes[0].messages[2].content).toContain("460 characters cut")
    expect(stored.run).toMatchObject({ model: "strong", revision: null, method: "eval" })
  })
)

it.live("gives each episode a seed of its own", () =>
  Effect.gen(function* () {
    const seeds = Effect.map(
      Effect.suspend(() => evaluate([answer, answer, answer], { numGenerations: 3 })),
      ({ requests }) => requests.map(({ seed }) => seed)
    )
    const first = yield* seeds
    expect([new Set(first).size, yield* seeds]).toEqual([3, first])
  })
)

it.live("tells the model of its mistakes", () =>
  Effect.gen(function* () {
    const { episodes, requests } = yield* evaluate([
      calling(["answer", "{oops"]),
      calling(["answer", "[1]"], ["absent", "{}"]),
      answer
    ])
    expect(episodes[0].calls.map(({ isError }) => isError)).toEqual([true, true, true, false])
    expect(requests[1].messages.at(-1)).toMatchObject({
      role: "tool",
      content: "The arguments of answer are not a JSON object."
    })
    expect(requests[1].messages.at(-2).tool_calls[0].function.arguments).toBe("{}")
    expect(episodes[0].messages[1]).toEqual({ role: "assistant", content: 'answer("{oops")' })
    expect(episodes[0].outcome).toBe(1)
  })
)

it.live.each([
  ["a turn that is cut short", [{ content: "I", finish_reason: "length" }], {}],
  [
    "a full context",
    [calling(["sheet_read", "{}"]), refusal(400, "the request exceeds the available context size")],
    {}
  ],
  ["a spent budget", [calling(["sheet_read", "{}"]), calling(["sheet_read", "{}"])], { maxCompletionLength: 40 }],
  ["a call that is cut short", [{ ...calling(["answer", '{"va']), finish_reason: "length" }], {}]
])("ends at the token limit after %s", ([, replies, settings]) =>
  Effect.map(evaluate(structuredClone(replies), settings), ({ episodes, requests }) => {
    expect([episodes[0].ending, requests.length]).toEqual(["token_limit", replies.length])
  })
)

it.live("tries again after a fault that may pass, and fails only the episode after a refusal", () =>
  Effect.gen(function* () {
    const { episodes } = yield* evaluate(
      [refusal(429, "Slow down."), refusal(503, "Busy."), answer, refusal(400, "No.")],
      { numGenerations: 2 }
    )
    expect(episodes).toMatchObject([
      { outcome: 1 },
      { ending: "failed", error: { _tag: "LanguageModelError", reason: "Refused" } }
    ])
  })
)

it.live("reads the answers of servers that are only nearly compatible", () =>
  Effect.gen(function* () {
    const bare = {
      message: {
        content: [{ type: "text", text: "<think>Hm.</think>Done." }],
        ...calling(["answer", { value: "yes" }])
      }
    }
    const body = { max_tokens: null, temperature: null, max_completion_tokens: 9 }
    const { episodes, requests } = yield* evaluate(
      [calling(["sheet_read", ""]), { whole: { choices: [bare] } }],
      {},
      body
    )
    expect(episodes[0].calls).toMatchObject([{ text: "the other one" }, { reward: 1 }])
    expect(episodes[0].messages[3].content).toBe("Done.")
    expect(Object.keys(requests[0]).filter((name) => name in body)).toEqual(["max_completion_tokens"])
  })
)

it.live("never scores a provider's fault as the model's answer", () =>
  Effect.gen(function* () {
    const faults = [refusal(200, "Overloaded."), { whole: { choices: [] } }, { content: "", finish_reason: "error" }]
    const filtered = { content: "", finish_reason: "content_filter" }
    const { episodes } = yield* evaluate([faults[0], answer, faults[1], answer, faults[2], answer, filtered], {
      numGenerations: 4
    })
    expect(episodes.map(({ outcome }) => outcome)).toEqual([1, 1, 1, null])
  })
)

it.live("stops at a refused key, and lets no echo of it through", () =>
  Effect.gen(function* () {
    const refused = yield* evaluate([refusal(401, `Wrong key ${key}.`)], { numGenerations: 4 })
    expect([refused.error.reason, refused.requests.length]).toEqual(["Unauthorized", 1])
    const echoed = yield* evaluate(
      [refusal(400, `Bad ${key}.`), { content: key, ...calling(["answer", JSON.stringify({ key })]) }],
      { numGenerations: 2 }
    )
    const all = Json.stringify([refused.error.message, echoed.logs, echoed.episodes])
    expect(all).toContain("<redacted>")
    expect(all).not.toContain(key)
  })
)

it.effect("refuses an address that could hold a secret, without quoting it", () =>
  Effect.gen(function* () {
    for (const baseUrl of [`http://me:${key}@127.0.0.1/v1`, `http://127.0.0.1/v1?key=${key}`, key]) {
      const { _tag, message } = yield* Effect.flip(Layer.build(OpenAiAgent.layer({ baseUrl, model: "m" })))
      expect([_tag, message.includes(key)]).toEqual(["InputError", false])
    }
  })
)

it.live("sends max_tokens until a reasoning model asks for max_completion_tokens", () =>
  Effect.gen(function* () {
    const unsupported = refusal(
      400,
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    const { episodes, requests } = yield* evaluate([unsupported, answer, answer], {
      numGenerations: 2,
      maxCompletionLength: 100
    })
    expect(episodes.map(({ outcome }) => outcome)).toEqual([1, 1])
    expect(
      requests.map((request) => [request.max_tokens, request.max_completion_tokens, request.authorization])
    ).toEqual([
      [100, undefined, `Bearer ${key}`],
      [undefined, 100, `Bearer ${key}`],
      [undefined, 100, `Bearer ${key}`]
    ])
  })
)
