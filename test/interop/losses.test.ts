/** Each loss and option, against TRL's own trainer on the same episodes. */
import { assert, beforeAll, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import type { Grpo } from "effect-grpo/train"
import { join } from "node:path"
import { trlKeys } from "../../packages/cli/src/config/trlKeys.ts"
import { gpu } from "../../packages/model/test/support.ts"
import { babble, stopTokens } from "../support/babble.ts"
import { writeModel } from "../support/babbleModel.ts"
import { newPath, readRows } from "../support/cli.ts"
import { oracle } from "../support/oracle.ts"

const clipped = { numIterations: 3, epsilon: 0.1, epsilonHigh: 0.15 }
const bySequence = { numIterations: 3, importanceSamplingLevel: "sequence", epsilon: 0.03, epsilonHigh: 0.04 } as const

/** Settings, and the metrics that must be above 0 at some step for the case to show anything. */
const cases: Record<string, [Grpo.Settings, ...Array<string>]> = {
  dapo: [{}],
  "dapo, clipped": [clipped, "clip_ratio/low_mean", "clip_ratio/high_mean"],
  "grpo, clipped, with batch scaling": [
    { ...clipped, lossType: "grpo", scaleRewards: "batch" },
    "clip_ratio/region_mean"
  ],
  "dr_grpo, clipped, without scaling": [
    { ...clipped, lossType: "dr_grpo", scaleRewards: "none" },
    "clip_ratio/region_mean"
  ],
  "cispo, capped": [{ numIterations: 3, lossType: "cispo", epsilonHigh: 1.1 }, "cispo_clip_ratio"],
  "grpo by sequence": [{ ...bySequence, lossType: "grpo" }, "clip_ratio/low_mean", "clip_ratio/high_mean"],
  "dapo by sequence, with KL": [{ ...bySequence, beta: 0.2 }, "clip_ratio/region_mean", "kl"],
  "cispo by sequence": [{ ...bySequence, lossType: "cispo", epsilonHigh: 1.03 }, "cispo_clip_ratio"],
  "KL, at temperature 0.7": [{ beta: 0.3, temperature: 0.7 }, "kl"],
  "KL without bias correction, clipped": [
    { ...clipped, beta: 0.3, useBiasCorrectionKl: false, lossType: "grpo" },
    "kl"
  ],
  "KL from a saved adapter": [{ beta: 0.3, numIterations: 2 }, "kl"],
  "dapo, masking truncated episodes": [{ maskTruncatedCompletions: true }, "completions/clipped_ratio"],
  "grpo, masking truncated episodes": [
    { ...clipped, maskTruncatedCompletions: true, lossType: "grpo", beta: 0.1 },
    "completions/clipped_ratio"
  ],
  "a cosine schedule with warm-up": [{ lrSchedulerType: "cosine", warmupSteps: 2 }],
  "a linear schedule with a share of warm-up": [{ warmupSteps: 0.4 }],
  "a constant schedule with warm-up": [{ lrSchedulerType: "constant_with_warmup", warmupSteps: 3 }]
}

const common = { maxSteps: 6, learningRate: 1e-2, adamBeta1: 0, maxGradNorm: 0, saveSteps: 1, saveTotalLimit: 7 }
const folders: Record<string, string> = {}
let trl: { replays: Record<string, Array<Record<string, number>>>; keys: Array<string> }

beforeAll(async () => {
  const model = writeModel(newPath("model"))
  const runs = Effect.forEach(Object.entries(cases), ([name, [settings]]) =>
    Effect.suspend(() => {
      const adapter = name.includes("saved adapter") ? join(folders.dapo!, "adapter") : undefined
      return babble(model, (folders[name] = newPath("run")), { ...common, ...settings }, { adapter })
    })
  )
  await Effect.runPromise(Effect.provide(runs, gpu))
  trl = await oracle("trl_replay.py", { folders, stopTokens })
})

const compared =
  /^(loss|grad_norm|kl|entropy|reward|reward_std|rewards\/.*|clip_ratio\/.*|cispo_clip_ratio|completions\/clipped_ratio)$/

it.for(Object.keys(cases))("%s gives TRL's loss, gradient and metrics", async (name, { annotate }) => {
  const [ours, theirs] = [readRows(folders[name]!, "metrics.jsonl"), trl.replays[name]!]
  const worst = (error: (at: number) => number) => Math.max(...ours.map((_, at) => error(at)))
  const gradient = worst((at) => theirs[at]!.gradientError!)
  await annotate(JSON.stringify({ gradient, loss: worst((at) => Math.abs(ours[at].loss - theirs[at]!.loss!)) }))
  expect(theirs).toHaveLength(6)
  expect(gradient).toBeLessThan(1e-4)
  for (const [at, row] of ours.entries()) {
    expect(row.learning_rate).toBeCloseTo(theirs[at]!.learning_rate!, 12)
    for (const metric of Object.keys(row).filter((key) => compared.test(key))) {
      assert.closeTo(row[metric], theirs[at]![metric]!, 1e-4, `${metric} at step ${at + 1}`)
    }
  }
  expect(cases[name]!.slice(1).filter((metric) => !ours.some((row) => row[metric] > 0))).toEqual([])
})

it("a config knows each of TRL's keys by name", () => {
  expect(trl.keys.filter((key) => !key.startsWith("_") && !trlKeys.includes(key))).toEqual([])
})
