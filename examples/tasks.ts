/** A data set with a reward. `node examples/tasks.ts [MODEL] [FOLDER]` */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { AnswerReward, Grpo, RunFolder, Tasks } from "effect-grpo/train"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/tasks"] = process.argv.slice(2)

// A function of your own would be Reward.layer(({ reply, row }) => …).
const number = AnswerReward.make("number")
const Sums = Tasks.layer(`${import.meta.dirname}/tasks.csv`, { check: number.check })

const Training = Grpo.layer({ maxSteps: 2, maxCompletionLength: 24, system: "Answer briefly." }).pipe(
  Layer.provide([Model.layer(), ChatTemplate.layer(), Sums, Reward.layerWeighted({ number })]),
  Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(folder)])
)
const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, (one) => Effect.log(`outcome ${one.metrics.outcome}`))
)
NodeRuntime.runMain(Effect.provide(program, Training))
