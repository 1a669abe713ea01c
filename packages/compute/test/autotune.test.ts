/** The choice among variants, with made-up times and results. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { ComputeError } from "effect-grpo"
import { TestClock } from "effect/testing"
import { autotune } from "../src/calibration/autotune.ts"

const refusal = new ComputeError({ reason: "Internal", message: "Refused.\nAt length.", remedy: "" })

/** Its times repeat, and each moves the clock. */
const candidate = (name, times, values = [1, 100], order = []) => {
  let round = 0
  return {
    name,
    warmUp: Effect.succeed([Float32Array.from(values)]),
    time: Effect.suspend(() => {
      order.push(name)
      const time = times[round++ % times.length]
      return Effect.as(TestClock.adjust(time), time)
    })
  }
}

it.effect.each([
  ["the default is faster", [10], [20], "usual"],
  ["the other is a little faster", [10], [9], "usual"],
  ["the other is clearly faster", [10], [8], "other"],
  ["the default stalls in three rounds", [50, 50, 50, 10, 10, 10, 10], [10], "usual"],
  ["a load slows both by turns", [10, 40], [40, 10], "usual"],
  ["the faster one stalls once", [10], [5, 5, 90, 5, 5, 5, 5], "other"],
  ["there is time for one round, with a small gap", [900], [600], "usual"],
  ["there is time for one round, with a large gap", [900], [200], "other"]
])("when %s", ([, usual, other, variant]) =>
  Effect.gen(function* () {
    expect(yield* autotune([candidate("usual", usual), candidate("other", other)], 0)).toMatchObject({ variant })
  })
)

it.effect("the fastest of those that beat the default wins", () =>
  Effect.gen(function* () {
    const candidates = [candidate("a", [10]), candidate("b", [7]), candidate("c", [4]), candidate("d", [6])]
    expect((yield* autotune(candidates, 0)).variant).toBe("c")
  })
)

it.effect("rounds take turns in both orders, and stop when the time is spent", () =>
  Effect.gen(function* () {
    const order = []
    yield* autotune([candidate("a", [200], [1], order), candidate("b", [200], [1], order)], 0)
    expect(order.join("")).toBe("abbaab")
  })
)

it.effect("a variant that fails or disagrees is left out, however fast", () =>
  Effect.gen(function* () {
    const { leftOut, milliseconds, variant } = yield* autotune(
      [
        candidate("usual", [10]),
        candidate("rounded", [5], [1.01, 100]),
        candidate("wrong", [1], [2, 100]),
        candidate("short", [1], [1]),
        candidate("nan", [1], [Number.NaN, 100]),
        { ...candidate("refused", [1]), warmUp: Effect.fail(refusal) },
        { ...candidate("thrown", [1]), warmUp: Effect.die(new Error("Oops.")) },
        { ...candidate("late", [1]), time: Effect.fail(refusal) }
      ],
      1e-3
    )
    expect(variant).toBe("rounded")
    expect(Object.keys(milliseconds)).toEqual(["usual", "rounded"])
    expect(leftOut).toEqual({
      wrong: 'Its result differs from that of "usual".',
      short: 'Its result differs from that of "usual".',
      nan: "Its result is not a number.",
      refused: "Refused.",
      thrown: "Error: Oops.",
      late: "Refused."
    })
  })
)

it.effect("a default that fails gives way, unless nothing works", () =>
  Effect.gen(function* () {
    const broken = (name) => ({ ...candidate(name, [1]), warmUp: Effect.fail(refusal) })
    const lost = (name) => ({ ...candidate(name, [1]), time: Effect.fail(refusal) })
    expect((yield* autotune([broken("a"), candidate("b", [10]), candidate("c", [10])], 0)).variant).toBe("b")
    expect((yield* autotune([broken("a"), broken("b")], 0)).variant).toBe("a")
    expect((yield* autotune([broken("a"), lost("b"), lost("c")], 0)).variant).toBe("b")
  })
)
