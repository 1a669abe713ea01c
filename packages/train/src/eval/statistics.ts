/** Estimates from a sample of tasks. */
import { deviation, mean } from "@effect-grpo/core/internal"
import { Number } from "effect"

export type Interval = readonly [low: number, high: number] | null

/** Of n episodes with c passes: the share of all subsets of k that hold a pass, 1 − C(n − c, k) / C(n, k). */
export const passAtK = (n: number, c: number, k: number): number => {
  let none = 1
  for (let drawn = 0; drawn < k; drawn++) none *= Math.max(0, n - c - drawn) / (n - drawn)
  return 1 - none
}

/** P(|T| < √ν·tan θ) for Student's T, by its finite series in cos θ. */
const centralMass = (angle: number, freedom: number): number => {
  const isOdd = freedom % 2 === 1
  let [sum, term] = [0, isOdd ? Math.cos(angle) : 1]
  for (let power = freedom % 2; power <= freedom - 2; power += 2) {
    sum += term
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2)
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum
}

/** The 97.5th percentile of Student's T. */
export const criticalValue = (freedom: number): number => {
  let [low, high] = [0, Math.PI / 2]
  for (let halving = 0; halving < 50; halving++) {
    const middle = (low + high) / 2
    if (centralMass(middle, freedom) < 0.95) low = middle
    else high = middle
  }
  return Math.sqrt(freedom) * Math.tan(low)
}

export const meanInterval = (values: ReadonlyArray<number>): Interval => {
  if (values.length < 2) return null
  const margin = (criticalValue(values.length - 1) * deviation(values)) / Math.sqrt(values.length)
  return [mean(values) - margin, mean(values) + margin]
}

const wilson = (share: number, size: number, critical: number): Interval => {
  const pull = critical ** 2 / size
  const centre = (share + pull / 2) / (1 + pull)
  const margin = Math.sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull)
  return [Math.max(0, Math.min(share, centre - margin)), Math.min(1, Math.max(share, centre + margin))]
}

/**
 * For the mean of all the outcomes, given by task. A task's episodes are alike, so the variance is taken between tasks.
 * Outcomes within [0, 1] get Wilson's interval for as many independent episodes as would have that variance. It stays
 * wide where a few tasks all fail, and a symmetric one would shrink to a point.
 */
export const outcomeInterval = (byTask: ReadonlyArray<ReadonlyArray<number>>): Interval => {
  const tasks = byTask.length
  if (tasks < 2) return null
  const all = byTask.flat()
  const centre = mean(all)
  const squares = Number.sumAll(byTask.map((own) => (Number.sumAll(own) - own.length * centre) ** 2))
  const variance = (tasks / (tasks - 1)) * (squares / all.length ** 2)
  const critical = criticalValue(tasks - 1)
  if (all.some((outcome) => outcome < 0 || outcome > 1)) {
    return [centre - critical * Math.sqrt(variance), centre + critical * Math.sqrt(variance)]
  }
  const widest = centre * (1 - centre)
  return wilson(centre, widest === 0 ? tasks : Math.min(all.length, widest / variance), critical)
}
