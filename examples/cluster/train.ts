/**
 * The driver for `worker.ts`. It has the model and the run folder; the tasks and the reward are the workers'.
 *
 *   CLUSTER_URL=postgres://… node examples/cluster/train.ts [MODEL] [FOLDER]
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Config, Effect, Layer, Stream } from "effect"
import { Trainer } from "effect-grpo"
import { ClusterGroups } from "effect-grpo/cluster"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/cluster"] = process.argv.slice(2)

const Workers = Layer.unwrap(Effect.map(Config.Redacted("CLUSTER_URL"), (url) => ClusterGroups.layer({ url })))

const Training = Grpo.layerLoop({ maxSteps: 2, tasksPerStep: 3, numGenerations: 4, maxCompletionLength: 48 }).pipe(
  Layer.provide(Workers),
  Layer.provide(Model.layer({ lora: { r: 8 }, sequences: 1 })),
  Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(folder)])
)

const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, ({ metrics, step }) => Effect.log(`step ${step}: reward ${metrics.reward}`))
)

NodeRuntime.runMain(Effect.provide(program, Training))
