/** The settings of training and evaluation, in the order of the help. */
import {
  grpoSettings,
  limitSettings,
  lossSettings,
  optimizerSettings,
  outcome,
  passThreshold,
  SamplingSchema,
  seed,
  system
} from "@effect-grpo/core/internal"
import { Struct } from "effect"
import { Flag } from "effect/cli"
import { flagsFor } from "./settingFlags.ts"

/** `score` has no settings to check before it loads the model, so this flag checks itself. */
export const temperature = Flag.filter(
  flagsFor(SamplingSchema.fields).temperature,
  (value = 1) => value > 0,
  () => "a number above 0"
)

export const play = {
  ...flagsFor({ seed, system, ...SamplingSchema.fields, passThreshold, ...limitSettings, outcome }),
  temperature
}

const { evalHoldout, lossType, maskTruncatedCompletions, numIterations, scaleRewards } = grpoSettings

export const grpo = {
  ...flagsFor(optimizerSettings),
  ...play,
  ...flagsFor({ lossType, scaleRewards, numIterations }),
  ...flagsFor({ ...lossSettings, maskTruncatedCompletions }),
  ...flagsFor(Struct.omit(grpoSettings, ["temperature", "onReply", "evalHoldout"]))
}

export const holdout = flagsFor({ evalHoldout })
