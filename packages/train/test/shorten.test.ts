import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { MockChat } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { shorten } from "@effect-grpo/core/internal"
import { mocks, train } from "./support.ts"

it("keeps both ends, counts what is missing, splits no character, and never lengthens", () => {
  const random = seeded(1)
  for (let round = 0; round < 500; round++) {
    const text = Array.from({ length: random.int(0, 200) }, () => random.pick(["a", "é", "😀"])).join("")
    const kept = random.int(0, 150)
    const cut = shorten(text, kept)
    const [head, missing = "0", tail = ""] = cut.split(/\n\[\.\.\. (\d+) characters cut \.\.\.\]\n/)
    expect([text.startsWith(head), text.endsWith(tail), cut.isWellFormed()]).toEqual([true, true, true])
    expect(head.length + Number(missing) + tail.length).toBe(text.length)
    expect(cut.length).toBeLessThanOrEqual(Math.min(text.length, kept + 32))
  }
  expect(shorten("x".repeat(30), 10)).toBe("x".repeat(30))
})

const long = `start${"-".repeat(50_000)}end`
const world = {
  environment: {
    tools: {
      long: () => ({ text: long }),
      short: () => ({ text: "brief" }),
      done: () => ({ text: long, reward: 1, finished: true })
    }
  },
  policy: { turns: [`${MockChat.call("long")}\n${MockChat.call("short")}`, MockChat.call("done")] }
}

it.effect.each([
  ["its budget", { maxToolResultLength: 100 }, 100, 140],
  ["the tokens left", { maxCompletionLength: 1000 }, 400, 500]
] as const)("a long result is cut to %s, and the episode goes on", ([, settings, least, most]) =>
  Effect.gen(function* () {
    const [{ trajectories }] = yield* train(settings)
    const { calls, ending, messages, outcome, tokens } = trajectories[0]
    expect([ending, outcome]).toEqual(["finished", 1])
    const [first, second, last] = messages.filter(({ role }) => role === "tool").map(({ content }) => content)
    expect(first).toMatch(/^start-+\n\[\.\.\. \d+ characters cut \.\.\.\]\n-+end$/)
    expect(first.length).toBeGreaterThan(least)
    expect(first.length).toBeLessThan(most)
    expect(MockChat.decode(tokens)).toContain(`tool: ${first}¶\ntool: ${second}¶`)
    expect([second, last.length < 16_100, calls[0].text]).toEqual(["brief", true, long])
  }).pipe(Effect.provide(mocks(world)))
)
