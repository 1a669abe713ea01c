import { Option } from "effect"
import { Flag } from "effect/cli"
import { partNames } from "./gpu/parts.ts"
import { sizes, stepSizes } from "./shapes.ts"
import { parseSettings } from "./step/trl.ts"
import { workloads } from "./step/workloads.ts"

const usually = <A>(flag: Flag.Flag<A>, usual: NoInfer<A>, help: string): Flag.Flag<A> =>
  flag.pipe(
    Flag.withDefault(usual),
    Flag.withDescription(usual === true ? help : `${help} (default: ${String(usual)})`)
  )

const maybe = <A>(flag: Flag.Flag<A>, help: string): Flag.Flag<A | undefined> =>
  flag.pipe(Flag.optional, Flag.map(Option.getOrUndefined), Flag.withDescription(help))

/** `usual` stands for none. */
const repeated = <A>(flag: Flag.Flag<A>, help: string, usual: ReadonlyArray<A> = []): Flag.Flag<ReadonlyArray<A>> =>
  flag.pipe(
    Flag.atLeast(0),
    Flag.map((given) => (given.length > 0 ? given : usual)),
    Flag.withDescription(help)
  )

const count = (name: string): Flag.Flag<number> =>
  Flag.filter(
    Flag.Int(name),
    (value) => value > 0,
    () => "a number above 0"
  )

const rounds = usually(count("rounds"), 3, "Rounds to take medians over")
const precision = Flag.Literals("precision", ["f32", "mixed"])
const sizeHelp = "quick has four layers, and toy only shows that the benchmark works"

export const comparisonFlags = {
  size: usually(Flag.Literals("size", sizes), "full", sizeHelp),
  rounds,
  peer: maybe(Flag.Boolean("peer"), "--no-peer leaves Python out, and --peer runs it on slow-tools too"),
  kernels: usually(Flag.Boolean("kernels"), true, "--no-kernels skips the extra run that finds our time per kernel")
}

export const stepFlags = {
  workloads: repeated(
    Flag.Literals("workload", [...workloads, "long-tail"]),
    "Repeat it for each (default: all but long-tail, or hybrid at 4b)"
  ),
  ...comparisonFlags,
  size: usually(Flag.Literals("size", stepSizes), "full", `4b needs a GPU, ${sizeHelp}`),
  precision: usually(Flag.Literals("precision", ["auto", "f32", "mixed"]), "auto", "Our precision"),
  peerSettings: maybe(
    Flag.filterMap(
      Flag.String("peer-settings"),
      parseSettings,
      () => "f32|bf16,checkpointing|no-checkpointing,1|2|4|8"
    ),
    "TRL's precision, checkpointing and micro-batch, as in f32,no-checkpointing,1 (default: by trial, or bf16,checkpointing,1 at 4b)"
  )
}

export const gpuFlags = {
  out: usually(Flag.String("out"), "runs/bench-gpu", "The folder for gpu.json, gpu.md and tests.log"),
  parts: repeated(Flag.Literals("part", partNames), "Repeat it for each part (default: all)"),
  size: maybe(Flag.Literals("size", ["4b", "toy"]), "The model and its step (default: 4b on a GPU, else toy)"),
  precision: maybe(precision, "Measure only this one (default: each that the device has)"),
  peer: usually(Flag.Boolean("peer"), true, "--no-peer leaves Python out")
}

const countedModels = ["dense", "quantised", "experts"] as const

export const countsFlags = {
  models: repeated(Flag.Literals("model", countedModels), "Repeat it for each (default: all)", countedModels),
  memories: repeated(Flag.Finite("device-memory"), "GiB to plan for; repeat it (default: 72, 21.6)", [72, 21.6]),
  precision: usually(precision, "mixed", "The precision to count in")
}

export const weightsFlags = { size: usually(Flag.Literals("size", sizes), "quick", sizeHelp), rounds }

export const fullSizeFlags = {
  quantize: maybe(Flag.Literals("quantize", ["q8", "nf4"]), "Pack the projections"),
  memory: maybe(Flag.Finite("device-memory"), "GiB to plan for (default: the device's)")
}

export const scalingFlags = {
  steps: usually(count("steps"), 20, "Read memory after this step, and after ten times as many"),
  tasksPerStep: usually(count("tasks-per-step"), 8, "Groups in the smaller step"),
  rounds,
  adapter: maybe(Flag.String("adapter"), "The warm-start/adapter of an offline demo, which saves making one")
}

export const learningFlags = {
  seeds: repeated(Flag.Int("seed"), "Repeat it for each seed (default: 1, 2, 3)", [1, 2, 3]),
  offline: usually(Flag.Boolean("offline"), false, "Use the tiny model"),
  against: usually(
    Flag.Literals("against", ["negated", "lag"]),
    "negated",
    "The second run: negated advantages, or a lag of 2"
  ),
  model: maybe(Flag.String("model"), "A hub id or a folder")
}

export const soakFlags = {
  seed: usually(Flag.Int("seed"), 1, "Fixes the server's random numbers"),
  steps: usually(count("steps"), 2000, "Steps of the run")
}

export const bfclFlags = {
  model: usually(Flag.String("model"), "HuggingFaceTB/SmolLM2-135M-Instruct", "A SmolLM2 on the hub"),
  minutes: usually(Flag.Finite("minutes"), 40, "How long each trainer has"),
  out: maybe(Flag.String("out"), "Keep the tasks and the adapters in this folder"),
  peerDtype: usually(Flag.Literals("peer-dtype", ["float32", "bfloat16"]), "bfloat16", "TRL's precision"),
  peerMicroBatch: usually(count("peer-micro-batch"), 1, "Episodes in TRL's forward pass"),
  evaluate: usually(Flag.Boolean("evaluate"), true, "--no-evaluate only trains, as when choosing TRL's settings")
}
