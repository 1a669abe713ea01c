import { Number } from "effect"

export const mean = (values: ReadonlyArray<number>): number => Number.sumAll(values) / values.length

/** The sample deviation (n − 1), and 0 for a single value. */
export const deviation = (values: ReadonlyArray<number>): number => {
  const centre = mean(values)
  return Math.sqrt(Number.sumAll(values.map((value) => (value - centre) ** 2)) / Math.max(1, values.length - 1))
}
