/**
 * Two steps of GRPO against an environment in two containers, which are removed however this ends.
 *
 *   node examples/container/train.ts [IMAGE] [MODEL] [FOLDER]
 *
 * The Dockerfile beside this builds the default image. In a checkout, give node `--conditions=effect-grpo-source`.
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Container } from "effect-grpo/container"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { OpenReward } from "effect-grpo/ors"
import { Grpo, RunFolder } from "effect-grpo/train"

const [image = "restock", model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/container"] =
  process.argv.slice(2)

const Restock = OpenReward.layer().pipe(Layer.provide(Container.layerEndpoint({ image, replicas: 2, memory: "1g" })))
const LocalModel = Layer.merge(Model.layer(), ChatTemplate.layer()).pipe(Layer.provide([Hub.layer(model), Dawn.layer]))

const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 48 }).pipe(
  Layer.provide([Restock, LocalModel, Reward.layerOutcome, RunFolder.layer(folder)])
)

const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, ({ metrics, step }) => Effect.log(`step ${step}: outcome ${metrics.outcome}`))
)

NodeRuntime.runMain(Effect.provide(program, Training))
