/** A conversation with a user. `node examples/conversation.ts [MODEL] [FOLDER]` */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Definition, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"

const [model = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/conversation"] = process.argv.slice(2)

// This user follows a script. SimulatedUser has a model play one.
const booking = Definition.make({
  name: "booking",
  splits: { train: [{ day: "Tuesday" }, { day: "Friday" }] },
  setup: () => ({ hasTold: false }),
  prompt: () => "I would like to book a table.",
  onReply: (reply, { state, task }) => {
    if (state.hasTold) return { reward: Number(reply.includes(task.day)), finished: true }
    state.hasTold = true
    return `On ${task.day}, please. Can you confirm the day?`
  }
})

const Training = Grpo.layer({ maxSteps: 2, numGenerations: 4, maxCompletionLength: 96 }).pipe(
  Layer.provide([Model.layer(), ChatTemplate.layer(), Definition.layer(booking), Reward.layerOutcome]),
  Layer.provide([Hub.layer(model), Dawn.layer, RunFolder.layer(folder)])
)
const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, (one) => Effect.log(`outcome ${one.metrics.outcome}`))
)
NodeRuntime.runMain(Effect.provide(program, Training))
