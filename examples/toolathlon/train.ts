/**
 * Qwen3.5-4B on Toolathlon Gym, with the stages and settings of TRL's notebook. See the README beside this file.
 *
 *   ./run example toolathlon [--model ID|DIR] [--max-steps N] [--out DIR] [--env URL]
 */
import { Console, Effect, Layer, Logger, Option, Stream } from "effect"
import { Command, Flag } from "effect/cli"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Container } from "effect-grpo/container"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Discovery, Endpoint, OpenReward } from "effect-grpo/ors"
import { Grpo, RunFolder } from "effect-grpo/train"
import { join } from "node:path"
import { printMetrics, printPrompt, runMain, setting } from "./terminal.ts"

const image = "ghcr.io/rycerzes/toolathlon-gym:latest"
const tasks = { envName: "toolathlongym", split: "train", numTasks: 4, taskToolsDiscoveryIndex: 0 }
const grpo = { numGenerations: 2, learningRate: 1e-5, maxCompletionLength: 1024, maxToolCallingIterations: 32 }
const targets = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
// Memory is planned for whole episodes, and the four tasks' prompts alone take up to 6,000 tokens.
const qwen = { lora: { r: 16, alpha: 16, targets }, sequences: grpo.numGenerations, completionLength: 8192 }

// For demonstration only: this is not the benchmark's reward. The bonus makes two failed episodes differ, so that a
// short run has a gradient, and it teaches nothing but to call more tools. The metric `outcome` is the benchmark's.
const DemonstrationReward = Reward.layerWeighted({
  outcome: { score: Reward.outcome },
  calls: { score: Reward.calls(30), weight: 0.03 }
})

// It needs only config.json. It is quiet, since loading the model gives the same warnings.
const MemoryCheck = Layer.effectDiscard(Model.plan(qwen)).pipe(Layer.provide(Logger.layer([])))

const flags = {
  model: setting(Flag.String("model"), "Qwen/Qwen3.5-4B", "A hub id or a folder"),
  maxSteps: setting(Flag.Int("max-steps"), 20, "Optimiser steps"),
  out: setting(Flag.String("out"), "runs/toolathlon", "A new folder for the run"),
  url: Flag.String("env").pipe(Flag.withDescription("A running server's URL, in place of the container"), Flag.optional)
}

const train = Effect.gen(function* () {
  const tools = yield* (yield* Discovery).tools
  yield* Console.log(`Tools: ${tools.map(({ name }) => name).join(", ")}`)
  const steps = yield* Stream.runCollect((yield* Trainer).steps)
  yield* printMetrics(steps)
  yield* printPrompt(steps)
})

const command = Command.make(
  "toolathlon",
  flags,
  Effect.fnUntraced(function* ({ maxSteps, model, out, url }) {
    const settings = { ...grpo, maxSteps }
    yield* Grpo.validate(settings)

    // The container is pulled, started and polled until it is healthy, and removed however the run ends.
    const Server = Option.isSome(url) ? Endpoint.layerUrl(url.value) : Container.layerEndpoint({ image, port: 8080 })

    // Built from the bottom up: a model that cannot fit fails before the image is pulled, and a missing engine or a
    // wrong URL before the weights are downloaded.
    const Training = Grpo.layer(settings).pipe(
      Layer.provide([Model.layer(qwen), ChatTemplate.layer({ thinking: false }), DemonstrationReward]),
      Layer.provideMerge(OpenReward.layer(tasks)),
      Layer.provide(Server),
      Layer.provide(MemoryCheck),
      Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(out)])
    )
    yield* Effect.provide(train, Training)
    yield* Console.log(`The adapter is in ${join(out, "adapter")}`)
  })
)

runMain(command)
