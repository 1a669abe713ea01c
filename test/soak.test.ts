import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { runSoak } from "../packages/bench/src/soak/soak.ts"

it.live("against a server that goes wrong at random, every update is made, from sound episodes alone", () =>
  Effect.gen(function* () {
    const found = yield* runSoak({ seed: 1, steps: 80 })
    expect(found).toMatchObject({ updates: 80, sessionsOpen: 0, spoiledTrained: 0, trained: found.completed })
    expect(Object.keys(found.faults).sort()).toEqual([
      "429",
      "503",
      "bad reward",
      "raise",
      "restart",
      "stall",
      "starting"
    ])
    expect(found.failed).toBeGreaterThan(10)
  })
)
