import { expect, it } from "@effect/vitest"
import { seeded } from "../../../test/support/random.ts"
import { criticalValue, meanInterval, outcomeInterval, passAtK } from "../src/eval/statistics.ts"
import { compare, summarise } from "../src/eval/summary.ts"

it("pass@k is the share of all subsets of k that hold a pass", () => {
  for (let n = 1; n <= 10; n++) {
    const subsets = Array.from({ length: 2 ** n }, (_, bits) => bits)
    for (let c = 0; c <= n; c++) {
      for (let k = 1; k <= n; k++) {
        const sized = subsets.filter((bits) => bits.toString(2).replaceAll("0", "").length === k)
        expect(passAtK(n, c, k)).toBeCloseTo(sized.filter((bits) => bits % 2 ** c > 0).length / sized.length, 12)
      }
    }
  }
  expect(passAtK(5000, 1, 2500)).toBeCloseTo(0.5, 10)
})

it.each([
  [1, 12.7062],
  [2, 4.3027],
  [3, 3.1824],
  [10, 2.2281],
  [29, 2.0452],
  [1000, 1.9623]
])("Student's critical value for %i degrees of freedom is %f", (freedom, value) =>
  expect(criticalValue(freedom)).toBeCloseTo(value, 3)
)

it.each([
  [4, 8, 3],
  [12, 4, 1],
  [50, 8, 1],
  [50, 8, 6],
  [200, 1, 1]
])(
  "the interval for %i tasks of %i episodes covers the true mean about 95 times in 100 (skew %i)",
  (tasks, episodes, skew) => {
    const random = seeded(tasks + skew)
    const truth = 1 / (skew + 1)
    let covered = 0
    for (let trial = 0; trial < 1000; trial++) {
      const chances = Array.from({ length: tasks }, () => random.next() ** skew)
      const [low, high] = outcomeInterval(
        chances.map((chance) => Array.from({ length: episodes }, () => Number(random.next() < chance)))
      )!
      covered += Number(low <= truth && truth <= high)
    }
    expect(covered).toBeGreaterThan(925)
    expect(covered).toBeLessThan(tasks < 10 ? 1001 : 985)
  }
)

it("a few tasks that all fail leave a wide interval, and one task leaves none", () => {
  expect(
    outcomeInterval([
      [0, 0],
      [0, 0],
      [0, 0],
      [0, 0]
    ])
  ).toEqual([0, expect.closeTo(0.717, 3)])
  expect(outcomeInterval([[0, 1]])).toBeNull()
  expect(outcomeInterval([[-1], [4], [9]])).toEqual(meanInterval([-1, 4, 9])!.map((end) => expect.closeTo(end, 9)))
})

const played = (byTask: Array<Array<number | null>>) =>
  byTask.flatMap((outcomes, index) =>
    outcomes.map((outcome) => ({ task: { index }, outcome, ending: outcome === null ? "failed" : "finished" }))
  )

it("a summary leaves failed episodes out of every estimate", () => {
  expect(
    summarise(
      played([
        [1, 0, 0.5],
        [1, 1, null],
        [0, 0, 0],
        [null, null, null]
      ]),
      1
    )
  ).toMatchObject({
    outcome: 3.5 / 8,
    episodes: 8,
    tasks: 4,
    passAtK: { 1: expect.closeTo(4 / 9), 2: expect.closeTo(5 / 9), 3: 0.5 },
    mixedGroups: 1 / 3,
    endings: { finished: 8, failed: 4 }
  })
})

it("pairing finds a small gain on every task, which the two intervals hide", () => {
  const before = [0.1, 0.9, 0.3, 0.7, 0.5].map((outcome) => [outcome])
  const after = [[0.15], [0.96], [0.34], [0.75], [null]]
  const [base, trained] = [summarise(played(before), 1), summarise(played(after), 1)]
  const { against } = compare("base", base, trained)
  expect(trained.interval![0]).toBeLessThan(base.outcome)
  expect(against).toEqual({
    name: "base",
    difference: expect.closeTo(0.05, 9),
    interval: [expect.closeTo(0.037, 3), expect.closeTo(0.063, 3)],
    tasks: 4,
    better: 4,
    worse: 0
  })
})
