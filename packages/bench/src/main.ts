import { Dawn } from "@effect-grpo/compute"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Console, Effect, Logger } from "effect"
import { Command } from "effect/cli"
import { bfcl } from "./bfcl/bfcl.ts"
import { hasPython } from "./python.ts"
import { cluster } from "./cluster/cluster.ts"
import { counts } from "./counts/counts.ts"
import { data, tasks } from "./data/data.ts"
import {
  bfclFlags,
  comparisonFlags,
  countsFlags,
  fullSizeFlags,
  gpuFlags,
  learningFlags,
  scalingFlags,
  soakFlags,
  stepFlags,
  weightsFlags
} from "./flags.ts"
import { gpu } from "./gpu/gpu.ts"
import { learning } from "./learning.ts"
import { matmul } from "./matmul.ts"
import { fullSize, longEpisodes } from "./memory/memory.ts"
import { ors } from "./ors.ts"
import { pass } from "./pass/pass.ts"
import { scaling } from "./scaling/scaling.ts"
import { evalMemory } from "./soak/evalMemory.ts"
import { soak } from "./soak/soak.ts"
import { step } from "./step/step.ts"
import { workloads } from "./step/workloads.ts"
import { weights } from "./weights.ts"

const onDevice = Effect.provide(matmul, Dawn.layer)

const quick = { size: "quick", rounds: 1, peer: undefined, kernels: true } as const

// Matmul comes after the benchmarks of memory, since it makes this process large, and a child's peak starts from there.
const overview = Effect.gen(function* () {
  yield* step({ ...quick, workloads, precision: "auto", peerSettings: undefined })
  yield* pass(quick)
  yield* scaling({ steps: 20, tasksPerStep: 2, rounds: 1, adapter: undefined })
  if (hasPython) yield* Effect.all([onDevice, Console.log(), ors], { discard: true })
})

Command.make("bench", {}, () => overview).pipe(
  Command.withDescription("Run a quick round of the shorter benchmarks, or the benchmark that is named"),
  Command.withSubcommands([
    Command.make("step", stepFlags, step).pipe(Command.withDescription("Time a whole GRPO step against TRL")),
    Command.make("gpu", gpuFlags, gpu).pipe(
      Command.withDescription("Test the kernels on a card, and time them, the model and a step at Qwen3.5-4B's size")
    ),
    Command.make("counts", countsFlags, counts).pipe(
      Command.withDescription("Count the dispatches of decoding and a gradient at Qwen3.5-4B's size, without a card")
    ),
    Command.make("pass", comparisonFlags, pass).pipe(
      Command.withDescription("Time a LoRA forward and backward pass against PyTorch")
    ),
    Command.make("scaling", scalingFlags, scaling).pipe(
      Command.withDescription("Measure memory over a long run, and time over the episodes of a step")
    ),
    Command.make("soak", soakFlags, soak).pipe(
      Command.withDescription("Train against a server that goes wrong at random, and check what the run made of it")
    ),
    Command.make("eval", {}, () => evalMemory).pipe(
      Command.withDescription("Measure eval's memory with large results, and with ten times as many")
    ),
    Command.make("data", {}, () => data).pipe(Command.withDescription("Read a data file, and one ten times as large")),
    Command.make("tasks", {}, () => tasks).pipe(Command.withDescription("Start a run on 10,000 tasks, and on 100,000")),
    Command.make("cluster", {}, () => cluster).pipe(
      Command.withDescription("Time a step on 1 to 8 workers with a mock policy, and the transfer of large tensors")
    ),
    Command.make("4b", fullSizeFlags, (flags) => fullSize("4b", flags)).pipe(
      Command.withDescription("Take a GRPO step at Qwen3.5-4B's size, and compare its memory with the plan")
    ),
    Command.make("8b", fullSizeFlags, (flags) => fullSize("8b", flags)).pipe(
      Command.withDescription("The same at Qwen3-8B's size")
    ),
    Command.make("weights", weightsFlags, weights).pipe(
      Command.withDescription("Time a step on quantised weights against bf16, and with 64 experts against 16")
    ),
    Command.make("long", {}, () => longEpisodes).pipe(
      Command.withDescription("Take GRPO steps on episodes of up to 32,768 tokens, and measure their memory")
    ),
    Command.make("matmul", {}, () => onDevice).pipe(Command.withDescription("Time matmul against PyTorch")),
    Command.make("ors", {}, () => ors).pipe(
      Command.withDescription("Time the ORS client and server against the official pair")
    ),
    Command.make("bfcl", bfclFlags, bfcl).pipe(
      Command.withDescription("Train on the Berkeley Function Calling Leaderboard's tasks for as long as TRL does")
    ),
    Command.make("learning", learningFlags, (flags) => Effect.provide(learning(flags), Dawn.layer)).pipe(
      Command.withDescription("Run the demo on several seeds, and again with the advantages negated or with a lag")
    )
  ]),
  Command.run({ version: "unreleased" }),
  Effect.provide(NodeServices.layer),
  Effect.provideService(Logger.LogToStderr, true),
  NodeRuntime.runMain
)
