import { Dawn } from "@effect-grpo/compute"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Console, Effect, Logger, Option } from "effect"
import { Command, Flag } from "effect/cli"
import { learning } from "./learning.ts"
import { matmul } from "./matmul.ts"
import { ors } from "./ors.ts"

const learningCommand = Command.make(
  "learning",
  {
    seeds: Flag.Int("seed").pipe(Flag.atLeast(0), Flag.withDescription("Repeat it for each seed (default: 1, 2, 3)")),
    offline: Flag.Boolean("offline").pipe(Flag.withDefault(false), Flag.withDescription("Use the tiny model")),
    model: Flag.String("model").pipe(Flag.optional, Flag.withDescription("A hub id or a folder"))
  },
  ({ model, offline, seeds }) =>
    Effect.provide(
      learning({ seeds: seeds.length > 0 ? seeds : [1, 2, 3], offline, model: Option.getOrUndefined(model) }),
      Dawn.layer
    )
).pipe(Command.withDescription("Run the demo on several seeds, and again with the advantages negated"))

const onDevice = Effect.provide(matmul, Dawn.layer)

Command.make("bench", {}, () => Effect.all([onDevice, Console.log(), ors], { discard: true })).pipe(
  Command.withDescription("Run matmul and ors, or the benchmark that is named"),
  Command.withSubcommands([
    Command.make("matmul", {}, () => onDevice).pipe(Command.withDescription("Time matmul against PyTorch")),
    Command.make("ors", {}, () => ors).pipe(
      Command.withDescription("Time the ORS client and server against the official pair")
    ),
    learningCommand
  ]),
  Command.run({ version: "unreleased" }),
  Effect.provide(NodeServices.layer),
  Effect.provideService(Logger.LogToStderr, true),
  NodeRuntime.runMain
)
