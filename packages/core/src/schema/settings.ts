/**
 * Every setting of GRPO, SFT and evaluation, with TRL's name and default where it has one. A setting's comment is what
 * an editor shows, and its last string what `--help` does.
 */
import { Schema, Struct } from "effect"
import * as JsonCodec from "./JsonCodec.ts"
import { atLeast, NonNegative, optionalSetting, Positive, setting, withDefault } from "./setting.ts"

const mayChange = { mayChange: true }

const Share = NonNegative.check(Schema.isLessThanOrEqualTo(1))

/** Which tokens can be drawn. Left out, all can. */
export const truncationSettings = {
  /** Draw from the likeliest tokens that together have this probability (default: 1, all). */
  topP: optionalSetting(
    Positive.check(Schema.isLessThanOrEqualTo(1)),
    "Draw from the likeliest tokens that together have this probability (default: 1, all)"
  ),
  /** Draw from so many of the likeliest tokens (default: 0, all). */
  topK: optionalSetting(atLeast(0), "Draw from so many of the likeliest tokens (default: 0, all)"),
  /** Draw from tokens that have this share of the likeliest one's probability (default: 0, all). */
  minP: optionalSetting(
    Share,
    "Draw from tokens that have this share of the likeliest one's probability (default: 0, all)"
  )
}

/** How a token is drawn from the logits. Programs build these values, so a new one must be an `optionalSetting`. */
export const SamplingSchema = Schema.Struct({
  /** Divides the logits (default: 1). */
  temperature: setting(Positive, 1, "Divides the logits"),
  ...truncationSettings
})
export interface Sampling extends Schema.Schema.Type<typeof SamplingSchema> {}

/** Top-k, then top-p, and min-p, as in transformers. */
export type Truncation = Omit<Sampling, "temperature">

const samplingKeys = Struct.keys(SamplingSchema.fields)

export const samplingOf = (options: Sampling): Sampling => Struct.pick(options, samplingKeys)

export const isSameSampling = (one: Sampling, other: Sampling): boolean =>
  samplingKeys.every((key) => one[key] === other[key])

export const seed = setting(atLeast(0).check(Schema.isLessThan(2 ** 32)), 42, "Fixes the whole run")

export const passThreshold = setting(Schema.Finite, 1, "The least outcome that is a pass")

export const limitSettings = {
  /**
   * The most tokens after the prompt, sampled and tool tokens together (default: 4096). TRL's 512 is too few for tool
   * results.
   */
  maxCompletionLength: setting(atLeast(1), 4096, "Sampled and tool tokens in an episode"),
  /** Characters of one result that the model sees (default: 16_000). */
  maxToolResultLength: setting(atLeast(1), 16_000, "Characters of one result that the model sees"),
  /** Rounds of calls (default: no limit). */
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

/** Left out, it is `last`, with a warning if that discards a reward. */
export const outcome = optionalSetting(
  Schema.Literals(["last", "sum"]),
  "An episode's outcome: the last reward that the environment gave (default), or the sum of them"
)

export const system = optionalSetting(Schema.NonEmptyString, "A system message for every episode")

export const playSettings = {
  /** Fixes the whole run (default: 42). */
  seed,
  /** A system message for every episode. */
  system,
  ...SamplingSchema.fields,
  /** Divides the logits; 0 takes the likeliest token (default: 1). */
  temperature: setting(NonNegative, 1, "Divides the logits; 0 takes the likeliest token"),
  ...limitSettings,
  /** An episode's outcome: the last reward that the environment gave (the default), or the sum of them. */
  outcome,
  /** What a turn without a call does (default: { action: "end" }). */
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
  /** Optimiser steps (default: three epochs). */
  maxSteps: optionalSetting(atLeast(0), "Optimiser steps (default: three epochs)"),
  /** The highest rate (default: 1e-5). TRL's 1e-6 is meant for full fine-tuning. */
  learningRate: setting(NonNegative, 1e-5, "The highest rate"),
  /** How the rate falls after warm-up (default: "linear"). */
  lrSchedulerType: setting(
    Schema.Literals(["linear", "cosine", "constant", "constant_with_warmup"]),
    "linear",
    "How the rate falls after warm-up"
  ),
  /** Steps over which the rate rises; below 1, a share (default: 0). */
  warmupSteps: setting(NonNegative, 0, "Steps over which the rate rises; below 1, a share"),
  /** Limit on the gradient's norm; 0 for none (default: 1). */
  maxGradNorm: setting(NonNegative, 1, "Limit on the gradient's norm; 0 for none"),
  /** AdamW's weight decay (default: 0). */
  weightDecay: setting(NonNegative, 0, "AdamW's weight decay"),
  /** AdamW's first decay rate (default: 0.9). */
  adamBeta1: setting(Decay, 0.9, "AdamW's first decay rate"),
  /** AdamW's second decay rate (default: 0.999). */
  adamBeta2: setting(Decay, 0.999, "AdamW's second decay rate"),
  /** AdamW's epsilon (default: 1e-8). */
  adamEpsilon: setting(Positive, 1e-8, "AdamW's epsilon"),
  /** Checkpoint every so many steps, and at least every ten minutes (default: 500). */
  saveSteps: setting(atLeast(1), 500, "Checkpoint every so many steps, and at least every ten minutes", mayChange),
  /** How many checkpoints are kept (default: 3). TRL keeps all. */
  saveTotalLimit: setting(atLeast(1), 3, "How many checkpoints are kept", mayChange)
}

export const lossTypes = ["dapo", "grpo", "dr_grpo", "cispo"] as const
/** TRL's name for a loss. */
export type LossType = (typeof lossTypes)[number]

export const lossSettings = {
  /** The loss (default: "dapo"). */
  lossType: setting(Schema.Literals(lossTypes), "dapo", "The loss"),
  /**
   * How far the ratio may fall below 1 (default: 0.2). ρ is clipped to [1 − `epsilon`, 1 + `epsilonHigh`]. `cispo`
   * caps it at `epsilonHigh` itself.
   */
  epsilon: setting(NonNegative, 0.2, "How far the ratio may fall below 1"),
  /** How far it may rise above 1; for cispo, its cap (default: `epsilon`). */
  epsilonHigh: setting(
    Schema.NullOr(NonNegative),
    null,
    "How far it may rise above 1; for cispo, its cap (default: --epsilon)"
  ),
  /**
   * Whether the ratio is each token's or the episode's (default: "token"). With `sequence`, ρ is the geometric mean
   * over the episode.
   */
  importanceSamplingLevel: setting(
    Schema.Literals(["token", "sequence"]),
    "token",
    "Whether the ratio is each token's or the episode's"
  ),
  /** The weight of the KL divergence from the starting model (default: 0). */
  beta: setting(NonNegative, 0, "The weight of the KL divergence from the starting model"),
  /** Multiply each token's KL by its ratio (the default). */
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
  /** Episodes in a group (default: 8). */
  numGenerations: setting(atLeast(2), 8, "Episodes in a group"),
  /** Groups in a step (default: 1). */
  tasksPerStep: setting(atLeast(1), 1, "Groups in a step"),
  /** Steps that train on the same episodes (default: 1). */
  numIterations: setting(atLeast(1), 1, "Steps that train on the same episodes"),
  /** Which deviation divides an advantage (default: "group"). */
  scaleRewards: setting(Schema.Literals(["group", "batch", "none"]), "group", "Which deviation divides an advantage"),
  ...lossSettings,
  /**
   * Play each step with the adapter of so many steps earlier, while those steps train (default: 0). TRL's asynchronous
   * trainer has 4, as an upper limit.
   */
  maxStaleness: setting(
    atLeast(0).check(Schema.isLessThanOrEqualTo(64)),
    0,
    "Play each step with the adapter of so many steps earlier, while those steps train"
  ),
  /**
   * With `maxStaleness`, mask a token whose probability has changed by a ratio outside these (default: [0.5, 5]).
   * TRL's are `vllm_importance_sampling_clip_min` and `_max`.
   */
  importanceBounds: setting(
    Bounds,
    defaultBounds,
    "With --max-staleness, mask a token whose probability has changed by a ratio outside LOW,HIGH (default: 0.5,5)"
  ),
  /**
   * Start a group's gradient while others still play (the default). It changes the order of sums, and so only the
   * rounding.
   */
  earlyGradients: setting(
    Schema.Boolean,
    true,
    "Start a group's gradient while others still play (default); --no-early-gradients is faster with instant tools",
    mayChange
  ),
  /** Do not train on an episode whose last turn was cut short (default: false). */
  maskTruncatedCompletions: setting(Schema.Boolean, false, "Do not train on an episode whose last turn was cut short"),
  /** Drop groups whose outcomes are all equal, and sample others (default: false). */
  dynamicSampling: setting(Schema.Boolean, false, "Drop groups whose outcomes are all equal, and sample others"),
  /** The most rounds of such sampling in a step, the first included (default: 4). */
  maxSamplingRounds: setting(atLeast(1), 4, "The most rounds of such sampling in a step, the first included"),
  /** The least outcome that is a pass (default: 1). */
  passThreshold,
  /** Evaluate on so many tasks that are not trained on; below 1, a share. */
  evalHoldout: setting(
    Schema.NullOr(Positive),
    null,
    "Evaluate on so many tasks that are not trained on; below 1, a share"
  ),
  /** Evaluate the held-out tasks every so many steps, besides before and after. */
  evalSteps: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Evaluate the held-out tasks every so many steps, besides before and after",
    mayChange
  ),
  /** Episodes of each held-out task (default: `numGenerations`). */
  numGenerationsEval: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Episodes of each held-out task (default: --num-generations)"
  ),
  /** Stop after so many tries of a step in which every episode failed (default: 3). */
  maxFailedSteps: setting(atLeast(1), 3, "Stop after so many tries of a step in which every episode failed", mayChange),
  /** Open the next step's sessions while this one trains (the default). */
  prefetchSessions: setting(
    Schema.Boolean,
    true,
    "Open the next step's sessions while this one trains (default); --no-prefetch-sessions leaves none waiting",
    mayChange
  )
}

export const sftSettings = {
  ...optimizerSettings,
  /** Fixes the whole run (default: 42). */
  seed,
  /** Rows in a step (default: 8). */
  batchSize: setting(atLeast(1), 8, "Rows in a step"),
  /**
   * Whether a row that is longer than the context stops the run, is left out, or keeps its start (default: "error").
   * TRL always truncates.
   */
  longRows: setting(
    Schema.Literals(["error", "drop", "truncate"]),
    "error",
    "Whether a row that is longer than the context stops the run, is left out, or keeps its start"
  ),
  /** Measure the loss on so many rows that are not trained on; below 1, a share. */
  evalHoldout: setting(
    Schema.NullOr(Positive),
    null,
    "Measure the loss on so many rows that are not trained on; below 1, a share"
  ),
  /** Measure the held-out loss every so many steps, besides before and after. */
  evalSteps: setting(
    Schema.NullOr(atLeast(1)),
    null,
    "Measure the held-out loss every so many steps, besides before and after",
    mayChange
  )
}

export const evalSettings = {
  /** The summary's key in `eval.json`, such as "before" or "after". */
  name: Schema.NonEmptyString,
  /** Episodes of each task (default: 8). */
  numGenerations: setting(atLeast(1), 8, "Episodes of each task"),
  /** The most episodes open at once. It does not change the results. */
  concurrency: withDefault(atLeast(1), 64),
  /** The least outcome that is a pass (default: 1). */
  passThreshold,
  /** Adds each episode to the run's `trajectories.jsonl` as it ends. Leave it off in a run that trains. */
  saveEpisodes: withDefault(Schema.Boolean, false),
  /** Returns the episodes too. Without it none is held, so memory stays level however many there are. */
  keepEpisodes: Schema.optional(Schema.Boolean),
  /** Writes the run's record first, for a run that only evaluates. */
  beginsRun: withDefault(Schema.Boolean, false),
  ...playSettings
}

export const settingsByMethod = { grpo: grpoSettings, sft: sftSettings, eval: evalSettings }
