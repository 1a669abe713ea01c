/** Every setting of GRPO, SFT and evaluation. Names and defaults are TRL's unless a comment says otherwise. */
import { Schema, Struct } from "effect"
import * as JsonCodec from "./JsonCodec.ts"
import { atLeast, NonNegative, optionalSetting, Positive, setting, withDefault } from "./setting.ts"

const mayChange = { mayChange: true }

const Share = NonNegative.check(Schema.isLessThanOrEqualTo(1))

/** Which tokens can be drawn. Left out, all can. */
export const truncationSettings = {
  topP: optionalSetting(
    Positive.check(Schema.isLessThanOrEqualTo(1)),
    "Draw from the likeliest tokens that together have this probability (default: 1, all)"
  ),
  topK: optionalSetting(atLeast(0), "Draw from so many of the likeliest tokens (default: 0, all)"),
  minP: optionalSetting(
    Share,
    "Draw from tokens that have this share of the likeliest one's probability (default: 0, all)"
  )
}

/** Programs build these values, so a new one must be an `optionalSetting`. */
export const SamplingSchema = Schema.Struct({
  temperature: setting(Positive, 1, "Divides the logits"),
  ...truncationSettings
})
/** How a token is drawn from the logits. */
export interface Sampling extends Schema.Schema.Type<typeof SamplingSchema> {}

/** Top-k, then top-p, and min-p, as in transformers. */
export type Truncation = Omit<Sampling, "temperature">

const samplingKeys = Struct.keys(SamplingSchema.fields)

export const samplingOf = (options: Sampling): Sampling => Struct.pick(options, samplingKeys)

export const isSameSampling = (one: Sampling, other: Sampling): boolean =>
  samplingKeys.every((key) => one[key] === other[key])

export const seed = setting(atLeast(0).check(Schema.isLessThan(2 ** 32)), 42, "Fixes the whole run")

/** Ours. */
export const passThreshold = setting(Schema.Finite, 1, "The least outcome that is a pass")

export const limitSettings = {
  /** The most tokens after the prompt, sampled and tool tokens together. TRL's 512 is too few for tool results. */
  maxCompletionLength: setting(atLeast(1), 4096, "Sampled and tool tokens in an episode"),
  /** The most characters of one result that the model sees. */
  maxToolResultLength: setting(atLeast(1), 16_000, "Characters of one result that the model sees"),
  /** Rounds of calls; null for no limit. */
  maxToolCallingIterations: setting(Schema.NullOr(atLeast(0)), null, "Rounds of calls (default: no limit)")
}

export const replyActions = {
  end: Schema.Struct({ action: Schema.Literal("end") }),
  /** Answers with a user's message, at most `limit` times in an episode. */
  nudge: Schema.Struct({
    action: Schema.Literal("nudge"),
    message: withDefault(
      Schema.NonEmptyString,
      "A reply does not finish the task. Call a tool to go on, or to hand in your work if it is done."
    ),
    limit: withDefault(atLeast(1), 2)
  }),
  /** Calls a tool on the model's behalf, and ends the episode. */
  call: Schema.Struct({
    action: Schema.Literal("call"),
    tool: Schema.NonEmptyString,
    arguments: withDefault(Schema.Union([JsonCodec.ObjectValue, Schema.Record(Schema.String, Schema.Json)]), {})
  })
}

/** Ours. Left out, it is `last`, with a warning if that discards a reward. */
export const outcome = optionalSetting(
  Schema.Literals(["last", "sum"]),
  "An episode's outcome: the last reward that the environment gave (default), or the sum of them"
)

/** Ours. */
export const system = optionalSetting(Schema.NonEmptyString, "A system message for every episode")

export const playSettings = {
  seed,
  system,
  ...SamplingSchema.fields,
  temperature: setting(NonNegative, 1, "Divides the logits; 0 takes the likeliest token"),
  ...limitSettings,
  outcome,
  /** Ours. */
  onReply: setting(
    Schema.Union([replyActions.end, replyActions.nudge, replyActions.call]).annotate({
      expected: 'an object whose action is "end", "nudge" or "call"'
    }),
    { action: "end" },
    "What a turn without a call does"
  )
}

const Decay = NonNegative.check(Schema.isLessThan(1))

export const optimizerSettings = {
  /** By default, three epochs. */
  maxSteps: optionalSetting(atLeast(0), "Optimiser steps (default: three epochs)"),
  /** TRL's 1e-6 is meant for full fine-tuning. */
  learningRate: setting(NonNegative, 1e-5, "The highest rate"),
  lrSchedulerType: setting(
    Schema.Literals(["linear", "cosine", "constant", "constant_with_warmup"]),
    "linear",
    "How the rate falls after warm-up"
  ),
  warmupSteps: setting(NonNegative, 0, "Steps over which the rate rises; below 1, a share"),
  maxGradNorm: setting(NonNegative, 1, "Limit on the gradient's norm; 0 for none"),
  weightDecay: setting(NonNegative, 0, "AdamW's weight decay"),
  adamBeta1: setting(Decay, 0.9, "AdamW's first decay rate"),
  adamBeta2: setting(Decay, 0.999, "AdamW's second decay rate"),
  adamEpsilon: setting(Positive, 1e-8, "AdamW's epsilon"),
  saveSteps: setting(atLeast(1), 500, "Checkpoint every so many steps, and at least every ten minutes", mayChange),
  /** TRL keeps all. */
  saveTotalLimit: setting(atLeast(1), 3, "How many checkpoints are kept", mayChange)
}

export const lossTypes = ["dapo", "grpo", "dr_grpo", "cispo"] as const
/** TRL's name for a loss. */
export type LossType = (typeof lossTypes)[number]

export const lossSettings = {
  lossType: setting(Schema.Literals(lossTypes), "dapo", "The loss"),
  /** ρ is clipped to [1 − `epsilon`, 1 + `epsilonHigh`]. `cispo` caps it at `epsilonHigh` itself. */
  epsilon: setting(NonNegative, 0.2, "How far the ratio may fall below 1"),
  epsilonHigh: setting(
    Schema.NullOr(NonNegative),
    null,
    "How far it may rise above 1; for cispo, its cap (default: --epsilon)"
  ),
  /** With `sequence`, ρ is the geometric mean over the episode. */
  importanceSamplingLevel: setting(
    Schema.Literals(["token", "sequence"]),
    "token",
    "Whether the ratio is each token's or the episode's"
  ),
  beta: setting(NonNegative, 0, "The weight of the KL divergence from the starting model"),
  useBiasCorrectionKl: setting(Schema.Boolean, true, "Multiply each token's KL by its ratio (default)")
}

const Bounds = Schema.Tuple([Share, Schema.Finite.check(Schema.isGreaterThanOrEqualTo(1))])

export const defaultBounds: typeof Bounds.Type = [0.5, 5]

export const LossSettingsSchema = Schema.Struct({
  ...lossSettings,
  epsilonHigh: NonNegative,
  /** For rows that are `lagged`. By default, 0.5 and 5. */
  importanceBounds: Schema.optional(Bounds)
})
/** What shapes a token's loss. */
export interface LossSettings extends Schema.Schema.Type<typeof LossSettingsSchema> {}

export const lossOf = (settings: Schema.Struct.Type<typeof lossSettings>): LossSettings => ({
  ...Struct.pick(settings, Struct.keys(lossSettings)),
  epsilonHigh: settings.epsilonHigh ?? settings.epsilon
})

export const grpoSettings = {
  ...optimizerSettings,
  ...playSettings,
  ...SamplingSchema.fields,
  numGenerations: setting(atLeast(2), 8, "Episodes in a group"),
  tasksPerStep: setting(atLeast(1), 1, "Groups in a step"),
  numIterations: setting(atLeast(1), 1, "Steps that train on the same episodes"),
  scaleRewards: setting(Schema.Literals(["group", "batch", "none"]), "group", "Which deviation divides an advantage"),
  ...lossSettings,
  /** TRL's asynchronous trainer has 4, as an upper limit. */
  maxStaleness: setting(
    atLeast(0).check(Schema.isLessThanOrEqualTo(64)),
    0,
    "Play each step with the adapter of so many steps earlier, while those steps train"
  ),
  /** TRL's are `vllm_importance_sampling_clip_min` and `_max`. */
  importanceBounds: setting(
    Bounds,
    defaultBounds,
    "With --max-staleness, mask a token whose probability has changed by a ratio outside LOW,HIGH (default: 0.5,5)"
  ),
  /** Ours. It changes the order of sums, and so only the rounding. */
  earlyGradients: setting(
    Schema.Boolean,
    true,
    "Start a group's gradient while others still play (default); --no-early-gradients is faster with instant tools",
    mayChange
  ),
  maskTruncatedCompletions: setting(Schema.Boolean, false, "Do not train on an episode whose last turn was cut short"),
  dynamicSampling: setting(Schema.Boolean, false, "Drop groups whose outcomes are all equal, and sample others"),
  maxSamplingRounds: setting(atLeast(1), 4, "The most rounds of such sampling in a step, the first included"),
  passThreshold,
  evalHoldout: setting(
    Schema.NullOr(Positive),
    null,
    "Evaluate on so many tasks that are not trained on; below 1, a share"
  ),
  evalSteps: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Evaluate the held-out tasks every so many steps, besides before and after",
    mayChange
  ),
  numGenerationsEval: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Episodes of each held-out task (default: --num-generations)"
  ),
  maxFailedSteps: setting(atLeast(1), 3, "Stop after so many tries of a step in which every episode failed", mayChange),
  prefetchSessions: setting(
    Schema.Boolean,
    true,
    "Open the next step's sessions while this one trains (default); --no-prefetch-sessions leaves none waiting",
    mayChange
  )
}

export const sftSettings = {
  ...optimizerSettings,
  seed,
  batchSize: setting(atLeast(1), 8, "Rows in a step"),
  /** Ours. TRL always truncates. */
  longRows: setting(
    Schema.Literals(["error", "drop", "truncate"]),
    "error",
    "Whether a row that is longer than the context stops the run, is left out, or keeps its start"
  ),
  evalHoldout: setting(
    Schema.NullOr(Positive),
    null,
    "Measure the loss on so many rows that are not trained on; below 1, a share"
  ),
  evalSteps: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Measure the held-out loss every so many steps, besides before and after",
    mayChange
  )
}

export const evalSettings = {
  name: Schema.NonEmptyString.annotateKey({
    description: 'The summary\'s key in `eval.json`, such as "before" or "after"'
  }),
  numGenerations: setting(atLeast(1), 8, "Episodes of each task"),
  concurrency: withDefault(atLeast(1), 64).annotateKey({
    description: "The most episodes open at once. It does not change the results (default: 64)"
  }),
  passThreshold,
  saveEpisodes: withDefault(Schema.Boolean, false).annotateKey({
    description: "Adds each episode to the run's `trajectories.jsonl` as it ends. Leave it off in a run that trains"
  }),
  keepEpisodes: Schema.optional(Schema.Boolean).annotateKey({
    description: "Returns the episodes too. Without it none is held, so memory stays level however many there are"
  }),
  beginsRun: withDefault(Schema.Boolean, false).annotateKey({
    description: "Writes the run's record first, for a run that only evaluates"
  }),
  ...playSettings
}

export const settingsByMethod = { grpo: grpoSettings, sft: sftSettings, eval: evalSettings }
