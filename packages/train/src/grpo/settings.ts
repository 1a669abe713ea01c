import { defaultLoss, lossTypes } from "@effect-grpo/core/internal"
import { Schema } from "effect"
import { atLeast, NonNegative, optimizerFields, passThreshold, playFields, Positive, withDefault } from "../run/settings.ts"

export const Settings = Schema.Struct({
  ...optimizerFields,
  ...playFields,
  /** Episodes in a group. */
  numGenerations: withDefault(atLeast(2), 8),
  /** Groups in a step. */
  tasksPerStep: withDefault(atLeast(1), 1),
  /** Steps that train on the same episodes. */
  numIterations: withDefault(atLeast(1), 1),
  scaleRewards: withDefault(Schema.Literals(["group", "batch", "none"]), "group"),
  lossType: withDefault(Schema.Literals(lossTypes), defaultLoss.lossType),
  epsilon: withDefault(NonNegative, defaultLoss.epsilon),
  /** By default, `epsilon`. */
  epsilonHigh: withDefault(Schema.NullOr(NonNegative), null),
  importanceSamplingLevel: withDefault(Schema.Literals(["token", "sequence"]), defaultLoss.importanceSamplingLevel),
  beta: withDefault(NonNegative, defaultLoss.beta),
  useBiasCorrectionKl: withDefault(Schema.Boolean, defaultLoss.useBiasCorrectionKl),
  maskTruncatedCompletions: withDefault(Schema.Boolean, false),
  /** Drops the groups whose outcomes are all equal, and draws others in their place. */
  dynamicSampling: withDefault(Schema.Boolean, false),
  /** The most rounds of drawing in a step, the first included. */
  maxSamplingRounds: withDefault(atLeast(1), 4),
  passThreshold,
  /** Tasks that are set aside for evaluation: a count or, below 1, a share. */
  evalHoldout: withDefault(Schema.NullOr(Positive), null),
  /** Held-out tasks are evaluated before and after training, and every so many steps. */
  evalSteps: withDefault(Schema.NullOr(atLeast(1)), null),
  /** Episodes of each held-out task; by default, `numGenerations`. */
  numGenerationsEval: withDefault(Schema.NullOr(atLeast(1)), null),
  /** Training stops after so many steps in a row in which every episode failed. */
  maxFailedSteps: withDefault(atLeast(1), 3),
  /** The next step's sessions open while this one trains. It changes no result. */
  prefetchSessions: withDefault(Schema.Boolean, true)
})

export type Resolved = typeof Settings.Type & { readonly maxSteps: number }
