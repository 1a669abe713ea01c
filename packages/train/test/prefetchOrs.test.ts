/** Prefetching against a real server on loopback, which forgets a session that is not pinged. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Definition } from "effect-grpo"
import { OrsServer } from "effect-grpo/ors"
import { MockChat } from "effect-grpo/testing"
import { openReward, until } from "../../ors/test/support.ts"
import { mocks, train } from "./support.ts"

it.live.each([
  ["pinged sessions outlast the gradient", 100, 4],
  ["sessions that expire in the gradient are replaced", 60_000, 6]
] as const)("%s", ([, pingInterval, total]) =>
  Effect.gen(function* () {
    const counts = { open: 0, peak: 0, total: 0 }
    const enter = Effect.sync(() => {
      counts.total++
      counts.peak = Math.max(counts.peak, ++counts.open)
    })
    const definition = Definition.make({
      name: "counted",
      splits: { train: [{}] },
      setup: () => Effect.acquireRelease(enter, () => Effect.sync(() => counts.open--)),
      prompt: () => "Go.",
      tools: (tool) => [tool({ name: "finish", description: "", handler: () => ({ text: "", finished: true }) })]
    })
    const { url } = yield* OrsServer.serve(definition, { idleTimeout: "1500 millis" })

    // The first gradient cannot end until the second step's sessions have opened.
    const gradients = [
      Effect.andThen(
        until(() => counts.total === 4),
        Effect.sleep("2500 millis")
      )
    ]
    const steps = yield* train({ maxSteps: 2 }).pipe(
      Effect.provide(openReward(url, { pingInterval })),
      Effect.provide(
        mocks({
          policy: { turns: () => MockChat.call("finish") },
          learner: { before: { gradient: () => gradients.pop() ?? Effect.void } }
        })
      )
    )
    expect(steps.map(({ metrics }) => metrics["endings/finished"])).toEqual([2, 2])
    expect(counts).toEqual({ open: 0, peak: 2, total })
  })
)
