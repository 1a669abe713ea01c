import { Option } from "effect"
import { Flag } from "effect/cli"
import { partNames } from "./gpu/parts.ts"
import { sizes, stepSizes } from "./shapes.ts"
import { parseSettings } from "./step/trl.ts"
import { workloads } from "./step/workloads.ts"

const count = (name: string, usual: number, description: string): Flag.Flag<number> =>
  Flag.Int(name).pipe(
    Flag.filter(
      (value) => value > 0,
      () => "a number above 0"
    ),
    Flag.withDefault(usual),
    Flag.withDescription(`${description} (default: ${usual})`)
  )

const orUndefined = <A>(flag: Flag.Flag<A>): Flag.Flag<A | undefined> =>
  Flag.map(Flag.optional(flag), Option.getOrUndefined)

const rounds = count("rounds", 3, "Rounds to take medians over")

export const comparisonFlags = {
  size: Flag.Literals("size", sizes).pipe(
    Flag.withDefault("full"),
    Flag.withDescription("quick has four layers, and toy only shows that the benchmark works (default: full)")
  ),
  rounds,
  peer: Flag.Boolean("peer").pipe(
    orUndefined,
    Flag.withDescription("--no-peer leaves Python out, and --peer runs it on slow-tools too")
  ),
  kernels: Flag.Boolean("kernels").pipe(
    Flag.withDefault(true),
    Flag.withDescription("--no-kernels skips the extra run that finds our time per kernel")
  )
}

export const stepFlags = {
  workloads: Flag.Literals("workload", workloads).pipe(
    Flag.atLeast(0),
    Flag.withDescription("Repeat it for each workload (default: all, or hybrid at 4b)")
  ),
  ...comparisonFlags,
  size: Flag.Literals("size", stepSizes).pipe(
    Flag.withDefault("full"),
    Flag.withDescription("4b needs a GPU, quick has four layers, and toy only shows that it works (default: full)")
  ),
  precision: Flag.Literals("precision", ["auto", "f32", "mixed"]).pipe(
    Flag.withDefault("auto"),
    Flag.withDescription("Our precision (default: auto)")
  ),
  peerSettings: Flag.String("peer-settings").pipe(
    Flag.filterMap(parseSettings, () => "f32|bf16,checkpointing|no-checkpointing,1|2|4|8"),
    orUndefined,
    Flag.withDescription(
      "TRL's precision, checkpointing and micro-batch, as in f32,no-checkpointing,1 (default: by trial, or bf16,checkpointing,1 at 4b)"
    )
  )
}

export const gpuFlags = {
  out: Flag.String("out").pipe(
    Flag.withDefault("runs/bench-gpu"),
    Flag.withDescription("The folder for gpu.json, gpu.md and tests.log (default: runs/bench-gpu)")
  ),
  parts: Flag.Literals("part", partNames).pipe(
    Flag.atLeast(0),
    Flag.withDescription("Repeat it for each part (default: all)")
  ),
  size: Flag.Literals("size", ["4b", "toy"]).pipe(
    orUndefined,
    Flag.withDescription("The model and its step (default: 4b on a GPU, and toy without one)")
  ),
  precision: Flag.Literals("precision", ["f32", "mixed"]).pipe(
    orUndefined,
    Flag.withDescription("Measure only this one (default: each that the device has)")
  ),
  peer: Flag.Boolean("peer").pipe(Flag.withDefault(true), Flag.withDescription("--no-peer leaves Python out"))
}

export const countsFlags = {
  memories: Flag.Finite("device-memory").pipe(
    Flag.atLeast(0),
    Flag.map((given) => (given.length > 0 ? given : [72, 21.6])),
    Flag.withDescription("GiB to plan for. Repeat it for each (default: 72 and 21.6, as on cards of 80 and 24)")
  ),
  precision: Flag.Literals("precision", ["f32", "mixed"]).pipe(
    Flag.withDefault("mixed"),
    Flag.withDescription("The precision to count in (default: mixed)")
  )
}

export const scalingFlags = {
  steps: count("steps", 20, "Read memory after this step, and after ten times as many"),
  tasksPerStep: count("tasks-per-step", 8, "Groups in the smaller step"),
  rounds,
  adapter: Flag.String("adapter").pipe(
    orUndefined,
    Flag.withDescription("The warm-start/adapter of an offline demo, which saves making one")
  )
}
