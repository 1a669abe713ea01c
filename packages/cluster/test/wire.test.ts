import { EnvironmentError, Json } from "@effect-grpo/core"
import { expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { Assembly, chunkAt, chunkBytes, countChunks } from "../src/wire/chunks.ts"
import { requestOf, resultOf } from "../src/wire/jobs.ts"

it("puts a message together from chunks in any order, however often each comes", () => {
  const random = seeded(1)
  for (const size of [0, 1, chunkBytes - 1, chunkBytes, chunkBytes + 1, 3 * chunkBytes + 7]) {
    const message = Buffer.alloc(size, `${random.next()}`)
    const count = countChunks(message)
    const [assembly, seen] = [new Assembly(count), new Set()]
    let whole: Uint8Array | undefined
    while (seen.size < count) {
      expect(whole).toBeUndefined()
      const index = Math.floor(random.next() * count)
      seen.add(index)
      whole = assembly.add(index, chunkAt(message, index))
    }
    expect(message.equals(whole)).toBe(true)
  }
})

const lossless = Result.getOrThrow(Json.parse('{"z":1.0,"2":"é/<","a":[1e5,9223372036854775807,null]}'))

it.effect("loses nothing of a trajectory", () =>
  Effect.gen(function* () {
    const random = seeded(2)
    const text = () => String.fromCharCode(...Array.from({ length: 40 }, () => Math.floor(random.next() * 2 ** 16)))
    const call = () => ({
      name: text(),
      text: text(),
      reward: random.next() < 0.5 ? null : random.next(),
      finished: false,
      isError: true
    })
    const played = () => ({
      task: { index: 3, spec: lossless },
      messages: [
        { role: "user", content: text() },
        { role: "assistant", content: text(), toolCalls: [{ name: text(), arguments: lossless }], reasoning: text() },
        { role: "tool", name: text(), content: text() },
        { role: "assistant", content: "" }
      ],
      tools: [null, lossless].map((inputSchema) => ({ name: text(), description: text(), inputSchema })),
      calls: [call(), call()],
      automaticCalls: [call()],
      clipped: true,
      tokens: [0, 248_319, 7],
      mask: [0, 1, 1],
      logprobs: [0, -Math.fround(random.next()), -1e-300]
    })
    const error = new EnvironmentError({ reason: "Setup", message: "No.", remedy: "Try." })
    const trajectories = Array.from({ length: 50 }, (_, at) =>
      at % 5 === 0
        ? { ...played(), ending: "failed", outcome: null, reward: null, error }
        : { ...played(), ending: "replied", outcome: random.next(), reward: -random.next(), rewards: { b: 1, a: 0.1 } }
    )
    const { decode, encode } = resultOf("Play")
    const back = Result.getOrThrow(yield* decode(yield* encode(Result.succeed({ version: 1, trajectories }))))
    expect(back.trajectories).toStrictEqual(trajectories)
    expect(Json.stringify(back.trajectories[1].task.spec)).toBe(Json.stringify(lossless))
  })
)

it.effect("carries a reply's call, and a loss that is not finite", () =>
  Effect.gen(function* () {
    const limits = {
      seed: 2 ** 32 - 1,
      temperature: 0.7,
      maxCompletionLength: 9,
      maxToolResultLength: 9,
      maxToolCallingIterations: null
    }
    for (const given of [lossless, { done: true }]) {
      const settings = { ...limits, onReply: { action: "call", tool: "submit", arguments: given } }
      const plan = { step: 0, group: 1, heldOut: true, size: 2, task: { index: 0, spec: lossless }, settings }
      const back = yield* Effect.flatMap(requestOf("Play").encode({ version: 0, plan }), requestOf("Play").decode)
      expect(Json.stringify(back.plan.settings)).toBe(Json.stringify(settings))
    }
    const gradient = {
      version: 0,
      tokens: 1,
      loss: NaN,
      entropy: Infinity,
      kl: 0,
      clipped: [],
      logprobs: [[NaN]],
      values: null
    }
    const { decode, encode } = resultOf("Gradient")
    expect(Result.getOrThrow(yield* decode(yield* encode(Result.succeed(gradient))))).toEqual(gradient)
  })
)
