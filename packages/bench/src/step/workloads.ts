/** What the episodes of a step are made of. Both trainers play the same script. */
import type { Model } from "@effect-grpo/model"
import { Array } from "effect"
import { firstOrdinaryToken, randomTokens, seeded } from "../random.ts"
import { type Architecture, shape4b, type StepSize } from "../shapes.ts"

export const workloads = ["equal", "differing", "hybrid", "slow-tools"] as const
export type Workload = (typeof workloads)[number] | "long-tail"

export interface Script {
  /** One for each episode of the group, all equally long. */
  readonly prompts: ReadonlyArray<ReadonlyArray<number>>
  readonly turns: number
  /** Tokens in each turn. */
  readonly sampled: number
  /** What follows each turn but the last: a tool's result with its framing. */
  readonly result: ReadonlyArray<number>
  /** By episode, the seconds that each call takes. */
  readonly delays: ReadonlyArray<ReadonlyArray<number>>
}

/** A step on `warmUp` comes first, and is not timed. */
export interface StepScripts {
  readonly warmUp: Script
  readonly script: Script
}

export interface StepJob extends StepScripts {
  readonly folder: string
  /** Of our side. */
  readonly precision?: Model.Options["precision"]
  readonly quantize?: Model.Options["quantize"]
}

interface Counts {
  readonly prompt: number
  /** How much of the prompt is common to the group, when the prompts differ. */
  readonly shared: number
  readonly turns: number
  readonly sampled: number
  readonly result: number
}

const group = 8
const real: Counts = { prompt: 1100, shared: 200, turns: 6, sampled: 40, result: 32 }
const notebook: Counts = { prompt: 4400, shared: 200, turns: 2, sampled: 219, result: 499 }
const quarter: Counts = { prompt: 275, shared: 50, turns: 6, sampled: 10, result: 8 }
const toy: Counts = { prompt: 48, shared: 12, turns: 3, sampled: 8, result: 6 }
const brief: Counts = { prompt: 72, shared: 40, turns: 2, sampled: 6, result: 32 }

export const architectureOf = (workload: Workload): Architecture => (workload === "hybrid" ? "hybrid" : "llama")

const compose = (counts: Counts, vocabulary: number, differing: boolean, slow: boolean): Script => {
  const random = seeded("script")
  const tokens = (length: number): ReadonlyArray<number> => randomTokens(random, length, vocabulary)
  const common = tokens(differing ? counts.shared : counts.prompt)
  return {
    prompts: Array.makeBy(group, (episode) =>
      differing ? [...common, firstOrdinaryToken + episode, ...tokens(counts.prompt - counts.shared - 1)] : common
    ),
    turns: counts.turns,
    sampled: counts.sampled,
    result: tokens(counts.result),
    delays: Array.makeBy(group, () => Array.makeBy(counts.turns - 1, () => (slow ? 0.5 + 2.5 * random() : 0)))
  }
}

/** The step of TRL's Toolathlon notebook, for a group of 8 with one prompt: 11,896 distinct tokens. */
export const script4b: Script = compose(notebook, shape4b.vocab_size, false, false)

export const stepScripts = (workload: Workload, size: StepSize, vocabulary: number): StepScripts => {
  const counts = { full: real, quick: real, toy, "4b": notebook }[size]
  return {
    // On a GPU, both trainers choose kernels by the sizes of their tensors, so only a whole step compiles them all.
    warmUp: compose(size === "4b" ? counts : brief, vocabulary, workload === "differing", false),
    script: compose(counts, vocabulary, workload === "differing", workload === "slow-tools")
  }
}

/** One for each of eight steps, which differ in their calls' times. Those are log-normal: one in a hundred takes ten medians. */
export const longTailScripts = (
  size: StepSize,
  vocabulary: number,
  medianSeconds: number
): { readonly warmUp: Script; readonly scripts: ReadonlyArray<Script> } => {
  const script = compose(size === "toy" ? toy : quarter, vocabulary, false, false)
  const random = seeded("long-tail")
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
  const delays = (): Script["delays"] => script.delays.map((own) => own.map(() => medianSeconds * Math.exp(normal())))
  return {
    warmUp: compose(brief, vocabulary, false, false),
    scripts: Array.makeBy(8, () => ({ ...script, delays: delays() }))
  }
}

export const describeScript = ({ prompts, result, sampled, turns }: Script): string =>
  `group of ${prompts.length}, prompts of ${prompts[0]!.length} tokens, ${turns} turns of ${sampled}, ` +
  `${turns - 1} results of ${result.length}`
