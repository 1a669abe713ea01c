import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { MockChat } from "effect-grpo/testing"
import { seeded } from "../../../test/support/random.ts"
import { watchForCollapse } from "../src/run/collapse.ts"
import { logsOf, mocks, train } from "./support.ts"

/** Each reading is the measure and the entropy of a step. */
const warnings = (readings: Array<[number, number]>, measure = "outcome") => {
  const watch = watchForCollapse(measure, { learningRate: 1e3, maxSteps: readings.length })
  const steps = readings.map(([value, entropy], at) => ({
    step: at + 1,
    metrics: { [measure]: value, entropy },
    trajectories: []
  }))
  return Effect.map(logsOf(Effect.forEach(steps, watch)), ([, logs]) => logs)
}
const times = (count: number, reading) => Array.from({ length: count }, () => reading)

it.effect("names the collapse, the rate and the last good step, and does not then blame the tasks", () => {
  let step = 0
  const turns = ({ key }) => MockChat.call("answer", { value: (step = key.step) <= 2 ? "yes" : "no" })
  return logsOf(train({ maxSteps: 25, learningRate: 1e3 })).pipe(
    Effect.map(([, logs]) =>
      expect(logs).toEqual([
        "Training has collapsed: the outcome went from 1 to 0, and entropy from 0.27 to 5.2. The last good step was step 2. " +
          "The learning rate of 1000 may be too high: start again with a lower one."
      ])
    ),
    Effect.provide(mocks({ policy: { turns }, learner: { logprob: () => (step <= 2 ? -0.27 : -5.2) } }))
  )
})

it.effect.each([
  ["after one good step", [[0.92, 0.27], ...times(7, [0, 5.2])], 1],
  ["in the last step", [...times(3, [0.92, 0.27]), [0, 5.2]], 3],
  ["into repetition", [...times(3, [0.5, 1]), ...times(2, [0, 0.001])], 3],
  ["with the same entropy", [...times(30, [0.9, 1]), ...times(6, [0.1, 1])], 30],
  ["of rewards below 0", [...times(3, [-1, 0.3]), ...times(2, [-9, 4])], 3]
])("a collapse %s is warned of", ([, readings, good]) =>
  Effect.map(warnings(readings), (logs) =>
    expect(logs).toEqual([expect.stringContaining(`good step was step ${String(good)}.`)])
  )
)

it.effect("so is a loss that diverges, and not one that falls unevenly", () =>
  Effect.gen(function* () {
    expect(
      yield* warnings(
        [
          [2, 1],
          [1.5, 1],
          [30, 0],
          [25, 0]
        ],
        "loss"
      )
    ).toEqual([expect.stringContaining("loss went from 1.8 to 25")])
    expect(
      yield* warnings(
        [2, 1, 3, 0.1, 0.02, 0.9, 0.01].map((loss) => [loss, 1]),
        "loss"
      )
    ).toEqual([])
  })
)

it.effect("hard tasks among easy ones are no collapse, and nor is a run that never passed", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    for (const hard of [0.1, 0.3, 0.5, 0.8, 0.95, 1]) {
      const reading = () => [random.next() < hard ? 0 : random.int(4, 8) / 8, 0.3 + 0.4 * random.next()]
      expect(yield* warnings(Array.from({ length: 500 }, reading))).toEqual([])
    }
  })
)
