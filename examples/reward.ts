/**
 * A reward of your own: the outcome, less a little for each mistake and each token. Every part is logged apart.
 *
 *   node examples/reward.ts [MODEL] [FOLDER]
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Definition, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"
import restock from "./environment.ts"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/reward"] = process.argv.slice(2)

// A function may also return an Effect, such as a request to a judge.
const Careful = Reward.layerWeighted({
  outcome: { score: Reward.outcome },
  mistakes: { score: ({ calls }) => calls.filter(({ isError }) => isError).length, weight: -0.1 },
  tokens: { score: ({ mask }) => mask.filter(Boolean).length, weight: -0.001 }
})

const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 48 }).pipe(
  Layer.provide([Model.layer(), ChatTemplate.layer(), Definition.layer(restock), Careful]),
  Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(folder)])
)

const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, ({ metrics }) =>
    Effect.log(`reward ${metrics.reward}, for ${metrics["rewards/tokens/mean"]} tokens`)
  )
)

NodeRuntime.runMain(Effect.provide(program, Training))
