/** Notices a run that was doing well and has fallen apart, which is most often the learning rate's doing. */
import type { StepResult } from "@effect-grpo/core"
import { mean } from "@effect-grpo/core/internal"
import { Effect } from "effect"
import type { OptimizerSettings } from "./settings.ts"

interface Reading {
  readonly step: number
  /** The outcome or, in SFT, the loss. */
  readonly value: number
  readonly entropy: number
}

/** What is usual is the mean of so many steps before the fall. */
const remembered = 20

/** Hard tasks come in runs too. One is a collapse if it is less likely than this, at the rate of such steps so far. */
const leastChance = 1e-5

const figure = (value: number): number => Number(value.toPrecision(2))

/** The result takes each step in turn, warns once of each fall, and says whether the run is in one. */
export const watchForCollapse = (
  measure: "outcome" | "loss",
  { learningRate, maxSteps }: OptimizerSettings
): ((result: StepResult) => Effect.Effect<boolean>) => {
  let before: ReadonlyArray<Reading> = []
  let fall: Array<Reading> = []
  let hasCollapsed = false

  return Effect.fnUntraced(function* ({ metrics: { entropy, [measure]: value }, step }) {
    if (value === undefined || entropy === undefined) return hasCollapsed
    const usual = { value: mean(before.map((one) => one.value)), entropy: mean(before.map((one) => one.entropy)) }
    const isBad = (one: number): boolean =>
      measure === "loss" ? one > 2 * usual.value + 1 : one <= usual.value - 0.75 * Math.abs(usual.value)
    if (before.length === 0 || !isBad(value)) {
      before = [...before, ...fall, { step, value, entropy }].slice(-remembered)
      fall = []
      return (hasCollapsed = false)
    }
    if (hasCollapsed) return true
    fall.push({ step, value, entropy })

    const hasFallen = value !== usual.value
    const isScrambled = (one: Reading): boolean =>
      one.entropy > 2 * usual.entropy + 0.5 || (hasFallen && one.entropy < usual.entropy / 20)
    const isSettled = fall.length >= 2 || step === maxSteps
    const chance = ((before.filter((one) => isBad(one.value)).length + 1) / (before.length + 2)) ** fall.length
    hasCollapsed =
      (isSettled && (measure === "loss" || fall.slice(-2).every(isScrambled))) || (hasFallen && chance < leastChance)
    if (!hasCollapsed) return false
    yield* Effect.logWarning(
      `Training has collapsed: the ${measure} went from ${figure(usual.value)} to ${figure(value)}, and entropy from ${figure(usual.entropy)} to ${figure(entropy)}. ` +
        `The last good step was step ${before.at(-1)!.step}. The learning rate of ${learningRate} may be too high: start again with a lower one.`
    )
    return true
  })
}
