/**
 * Two steps of GRPO on the real Layers: a model from the hub, on WebGPU, against an ORS server.
 *
 *   node examples/pipeline.ts [MODEL] [FOLDER]
 *
 * In a checkout of effect-grpo itself, give node `--conditions=effect-grpo-source`.
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Endpoint, OpenReward, OrsServer } from "effect-grpo/ors"
import { Grpo, RunFolder } from "effect-grpo/train"
import restock from "./environment.ts"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/restock"] = process.argv.slice(2)

// The server lives as long as the Layer. For one that is already running, use `Endpoint.layerUrl` alone.
const Server = Layer.unwrap(Effect.map(OrsServer.serve(restock), ({ url }) => Endpoint.layerUrl(url)))
const Restock = OpenReward.layer({ split: "train" }).pipe(Layer.provide(Server))

const LocalModel = Layer.merge(Model.layer({ lora: { r: 8 } }), ChatTemplate.layer()).pipe(
  Layer.provide([Hub.layer(model), Dawn.layer])
)

// Enough to see the parts work together. Learning takes more steps and longer episodes.
const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 48 }).pipe(
  Layer.provide([Restock, LocalModel, Reward.layerOutcome, RunFolder.layer(folder)])
)

const program = Effect.gen(function* () {
  const trainer = yield* Trainer
  yield* Stream.runForEach(trainer.steps, ({ metrics, step }) => Effect.log(`step ${step}: outcome ${metrics.outcome}`))
  yield* Effect.log(`The adapter is in ${folder}/adapter`)
})

NodeRuntime.runMain(Effect.provide(program, Training))
