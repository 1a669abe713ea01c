/** The settings of training and evaluation, under the library's names. */
import { lossTypes } from "@effect-grpo/core/internal"
import { Flag } from "effect/cli"
import { maybe, temperature, text } from "./flags.ts"

const seed = maybe(Flag.Int("seed"), "Fixes the whole run (default: 42)")

export const passThreshold = maybe(Flag.Finite("pass-threshold"), "The least outcome that is a pass (default: 1)")

export const optimizer = {
  maxSteps: maybe(Flag.Int("max-steps"), "Optimiser steps (default: three epochs)"),
  learningRate: maybe(Flag.Finite("learning-rate"), "The highest rate (default: 1e-5)"),
  lrSchedulerType: maybe(
    Flag.Literals("lr-scheduler-type", ["linear", "cosine", "constant", "constant_with_warmup"]),
    "How the rate falls after warm-up (default: linear)"
  ),
  warmupSteps: maybe(Flag.Finite("warmup-steps"), "Steps over which the rate rises; below 1, a share (default: 0)"),
  maxGradNorm: maybe(Flag.Finite("max-grad-norm"), "Limit on the gradient's norm; 0 for none (default: 1)"),
  weightDecay: maybe(Flag.Finite("weight-decay"), "AdamW's weight decay (default: 0)"),
  adamBeta1: maybe(Flag.Finite("adam-beta1"), "AdamW's first decay rate (default: 0.9)"),
  adamBeta2: maybe(Flag.Finite("adam-beta2"), "AdamW's second decay rate (default: 0.999)"),
  adamEpsilon: maybe(Flag.Finite("adam-epsilon"), "AdamW's epsilon (default: 1e-8)"),
  saveSteps: maybe(
    Flag.Int("save-steps"),
    "Checkpoint every so many steps, and at least every ten minutes (default: 500)"
  ),
  saveTotalLimit: maybe(Flag.Int("save-total-limit"), "How many checkpoints are kept (default: 3)"),
  seed
}

export const play = {
  seed,
  temperature,
  passThreshold,
  maxCompletionLength: maybe(
    Flag.Int("max-completion-length"),
    "Sampled and tool tokens in an episode (default: 4096)"
  ),
  maxToolResultLength: maybe(
    Flag.Int("max-tool-result-length"),
    "Characters of one result that the model sees (default: 16000)"
  ),
  maxToolCallingIterations: maybe(Flag.Int("max-tool-calling-iterations"), "Rounds of calls (default: no limit)")
}

const loss = {
  lossType: maybe(Flag.Literals("loss-type", lossTypes), "The loss (default: dapo)"),
  scaleRewards: maybe(
    Flag.Literals("scale-rewards", ["group", "batch", "none"]),
    "Which deviation divides an advantage (default: group)"
  ),
  numIterations: maybe(Flag.Int("num-iterations"), "Steps that train on the same episodes (default: 1)"),
  epsilon: maybe(Flag.Finite("epsilon"), "How far the ratio may fall below 1 (default: 0.2)"),
  epsilonHigh: maybe(
    Flag.Finite("epsilon-high"),
    "How far it may rise above 1; for cispo, its cap (default: --epsilon)"
  ),
  importanceSamplingLevel: maybe(
    Flag.Literals("importance-sampling-level", ["token", "sequence"]),
    "Whether the ratio is each token's or the episode's (default: token)"
  ),
  beta: maybe(Flag.Finite("beta"), "The weight of the KL divergence from the starting model (default: 0)"),
  useBiasCorrectionKl: maybe(Flag.Boolean("use-bias-correction-kl"), "Multiply each token's KL by its ratio (default)"),
  maskTruncatedCompletions: maybe(
    Flag.Boolean("mask-truncated-completions"),
    "Do not train on an episode whose last turn was cut short"
  )
}

export const grpo = {
  ...optimizer,
  ...play,
  ...loss,
  numGenerations: maybe(Flag.Int("num-generations"), "Episodes in a group (default: 8)"),
  tasksPerStep: maybe(Flag.Int("tasks-per-step"), "Groups in a step (default: 1)"),
  dynamicSampling: maybe(Flag.Boolean("dynamic-sampling"), "Drop groups whose outcomes are all equal, and draw others"),
  maxSamplingRounds: maybe(Flag.Int("max-sampling-rounds"), "The most rounds of such drawing in a step (default: 4)"),
  evalSteps: maybe(Flag.Int("eval-steps"), "Evaluate the held-out tasks every so many steps, besides before and after"),
  numGenerationsEval: maybe(
    Flag.Int("num-generations-eval"),
    "Episodes of each held-out task (default: --num-generations)"
  ),
  maxFailedSteps: maybe(
    Flag.Int("max-failed-steps"),
    "Stop after so many steps in a row in which every episode failed (default: 3)"
  ),
  prefetchSessions: maybe(
    Flag.Boolean("prefetch-sessions"),
    "Open the next step's sessions while this one trains (default); --no-prefetch-sessions leaves none waiting"
  )
}

export const heldOut = {
  evalSplit: maybe(text("eval-split", "NAME"), "Evaluate on this split"),
  evalHoldout: maybe(Flag.Finite("eval-holdout"), "Evaluate on so many tasks that are not trained on; below 1, a share")
}

export const callBonus = maybe(
  Flag.Finite("call-bonus"),
  "Add this to the reward for each of an episode's first 30 calls"
)
