/** The settings of training and evaluation, in the order of the help. */
import {
  grpoSettings,
  limitSettings,
  lossSettings,
  optimizerSettings,
  outcome,
  passThreshold,
  playSettings,
  SamplingSchema,
  seed,
  system,
  truncationSettings
} from "@effect-grpo/core/internal"
import { Record, Schema, Struct } from "effect"
import { Flag } from "effect/cli"
import { flagsFor } from "./settingFlags.ts"

/** `score` has no settings to check before it loads the model, so this flag checks itself. */
export const temperature = Flag.filter(
  flagsFor(SamplingSchema.fields).temperature,
  (value = 1) => value > 0,
  () => "a number above 0"
)

/** Nor has `chat`. */
export const truncation = Record.map(flagsFor(truncationSettings), (flag, name) =>
  Flag.filter(flag, Schema.is(truncationSettings[name]), () =>
    name === "topK" ? "0 or more" : `a number ${name === "topP" ? "above 0 and up" : "from 0"} to 1`
  )
)

export const play = {
  ...flagsFor({ seed, system, temperature: playSettings.temperature }),
  ...truncation,
  ...flagsFor({ passThreshold, ...limitSettings, outcome })
}

const { evalHoldout, lossType, maskTruncatedCompletions, numIterations, scaleRewards } = grpoSettings

export const grpo = {
  ...flagsFor(optimizerSettings),
  ...play,
  temperature,
  ...flagsFor({ lossType, scaleRewards, numIterations }),
  ...flagsFor({ ...lossSettings, maskTruncatedCompletions }),
  ...flagsFor(Struct.omit(grpoSettings, [...Struct.keys(SamplingSchema.fields), "onReply", "evalHoldout"]))
}

export const holdout = flagsFor({ evalHoldout })
