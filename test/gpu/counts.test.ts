/** What the notebook's step at Qwen3.5-4B's size asks of a card. Nothing here is timed. */
import { expect, it } from "@effect/vitest"
import { Effect, Logger } from "effect"
import { forwardAgain } from "../../packages/bench/src/counts/counts.ts"
import { countStep } from "../../packages/bench/src/counts/countStep.ts"

const count = Effect.fnUntraced(function* (gibibytes, precision, model?) {
  const step = yield* Effect.provide(countStep(gibibytes * 2 ** 30, precision, model), Logger.layer([]))
  expect(step.peakBytes).toBeLessThanOrEqual(gibibytes * 2 ** 30)
  expect(step.rounds.length).toBeGreaterThan(400)
  for (const { dispatches, rows, submits, workgroups } of step.rounds) {
    const fewest = (start) => Math.min(...[...workgroups].flatMap(([name, own]) => (name.startsWith(start) ? own : [])))
    expect(rows).toBe(8)
    expect(dispatches).toBeLessThanOrEqual(430)
    expect(submits).toBeLessThanOrEqual(4)
    expect([fewest("matmul"), fewest("lora")].every(Number.isFinite)).toBe(true)
    expect(fewest("matmul")).toBeGreaterThanOrEqual(128)
    expect(fewest("lora")).toBeGreaterThanOrEqual(16)
  }
  expect(step.gradient.dispatches).toBeLessThanOrEqual(8000)
  expect(step.gradient.submits).toBeLessThanOrEqual(400)
  return step
})

it.live("with 72 GiB, the gradient uses the sampler's work and the last step's bind groups", () =>
  Effect.map(count(72, "mixed"), (step) => {
    expect(forwardAgain(step)).toBeLessThanOrEqual(6000)
    expect(step.gradient.bindGroups).toBeLessThan(500)
  })
)

it.live("with 21.6 GiB, all eight sequences run together", () =>
  Effect.map(count(21.6, "f32"), ({ positions }) => expect(positions.backward).toBe(11_888))
)

it.live("quantised weights take no more dispatches", () =>
  Effect.map(count(21.6, "mixed", "quantised"), ({ positions }) => expect(positions.backward).toBe(11_888))
)

it.live("experts are routed without a readback", () =>
  Effect.map(Effect.provide(countStep(21.6 * 2 ** 30, "mixed", "experts"), Logger.layer([])), ({ rounds }) => {
    expect(rounds.length).toBeGreaterThan(400)
    expect(new Set(rounds.map(({ readbacks }) => readbacks))).toEqual(new Set([1]))
  })
)
