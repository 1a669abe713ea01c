import { describe, expect, it } from "@effect/vitest"
import { foldGrid, rowWindows } from "../src/device/plan.ts"
import { logitChunkRows, tunings } from "../src/internal.ts"
import { range, seeded, sum } from "./support.ts"

const limits = {
  bindingBytes: 2 ** 27,
  bufferBytes: 2 ** 28,
  offsetAlignment: 256,
  textureSide: 8192,
  groupsPerDimension: 65_535,
  submissionWork: 1e10
}

const isAligned = (limits, row, widths) => widths.every((width) => (4 * row * width) % limits.offsetAlignment === 0)

/** The ways in which windows fail to cover every row once, in order, in pieces that can be bound. */
const faults = (windows, limits, rows, widths) => {
  const ends = [0, ...windows.map((window) => window.first + window.rows)]
  const checks = {
    coverage: ends.at(-1) === rows && windows.every(({ first, rows }, at) => first === ends[at] && rows > 0),
    size: windows.every(({ rows }) => 4 * rows * Math.max(...widths) <= limits.bindingBytes),
    alignment: windows.every(({ first }) => isAligned(limits, first, widths))
  }
  return Object.keys(checks).filter((name) => !checks[name])
}

describe("windows of rows", () => {
  it("cover every row in pieces that fit, or are refused when no cut can", () => {
    const random = seeded(1)
    const cases = range(3000).map(() => {
      const own = { ...limits, bindingBytes: random.int(2 ** 10, 2 ** 20), offsetAlignment: random.pick([16, 32, 256]) }
      const rows = random.int(0, 2 ** random.int(0, 12))
      const widths = range(random.int(1, 3)).map(() => random.int(1, 2 ** random.int(0, 13)))
      const firstCut = range(64, 1).find((row) => isAligned(own, row, widths))
      const possible = 4 * Math.min(rows, firstCut) * Math.max(...widths) <= own.bindingBytes
      return { own, rows, widths, possible, work: random.pick([0, 1e6, 1e11, 1e15]) }
    })
    const outcome = ({ own, rows, widths, work }) => {
      try {
        return faults(rowWindows(own, rows, widths, work), own, rows, widths)
      } catch (failure) {
        return failure.reason
      }
    }
    expect(cases.map(outcome)).toEqual(cases.map(({ possible }) => (possible ? [] : "TooLarge")))
    expect(new Set(cases.map(({ possible }) => possible)).size).toBe(2)
  })

  it("hold no more than a submission's work", () => {
    const random = seeded(2)
    for (const rows of range(200).map(() => random.int(1, 40_000))) {
      const perRow = limits.submissionWork / random.int(64, 5000)
      const windows = rowWindows(limits, rows, [random.int(1, 100)], rows * perRow)
      expect(Math.max(...windows.map((window) => window.rows)) * perRow).toBeLessThanOrEqual(limits.submissionWork)
    }
  })

  it("are one window when everything fits", () => {
    expect(rowWindows(limits, 1024, [2 ** 15, 3], limits.submissionWork)).toEqual([{ first: 0, rows: 1024 }])
  })

  it.each([2 ** 27, 2 ** 31 - 4, 2 ** 32 - 4])(
    "split 4,325 × 248,320, over 4 GiB, for bindings of %i bytes",
    (size) => {
      const own = { ...limits, bindingBytes: size }
      const windows = rowWindows(own, 4325, [1024, 248_320], 0)
      expect(faults(windows, own, 4325, [1024, 248_320])).toEqual([])
      expect(sum(windows.map(({ rows }) => rows * 248_320 * 4))).toBeGreaterThan(2 ** 32)
    }
  )
})

it("a folded grid stays within the limit, and has less than a row to spare", () => {
  const random = seeded(3)
  for (const groups of [1, 65_535, 65_536, 248_320, 65_535 ** 2, ...range(200).map(() => random.int(1, 2 ** 24))]) {
    const [width, height] = foldGrid(limits, groups)
    expect(Math.max(width, height)).toBeLessThanOrEqual(65_535)
    expect(width * height).toBeGreaterThanOrEqual(groups)
    expect(width * (height - 1)).toBeLessThan(groups)
  }
})

it("a chunk of logits is bounded by the binding and by 64 MiB", () => {
  expect(logitChunkRows({ limits: { bindingBytes: 2 ** 32 }, tuning: tunings.software }, 248_320)).toBe(67)
  expect(logitChunkRows({ limits: { bindingBytes: 2 ** 21 }, tuning: tunings.gpu }, 248_320)).toBe(2)
})
