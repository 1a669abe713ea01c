/** An agent with its own loop, which knows only OpenAI's API. `node examples/agent.ts [MODEL] [FOLDER]` */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { OwnAgent } from "effect-grpo/serve"
import { Grpo, LocalGroups, RunFolder, Tasks } from "effect-grpo/train"

const [name = "HuggingFaceTB/SmolLM2-135M-Instruct", folder = "runs/agent"] = process.argv.slice(2)

// Any client will do in place of fetch.
const Agent = OwnAgent.layer(async ({ apiKey, baseURL, model, signal, task }) => {
  const body = JSON.stringify({ model, messages: [{ role: "user", content: task.question }] })
  const headers = { authorization: `Bearer ${apiKey}` }
  const response = await fetch(`${baseURL}/chat/completions`, { method: "POST", headers, body, signal })
  const { choices } = (await response.json()) as { choices: [{ message: { content: string } }] }
  return Number(choices[0].message.content.includes(task.answer))
})

const Sums = Tasks.layer(`${import.meta.dirname}/tasks.csv`, { forAgent: true })

const Training = Grpo.layerLoop({ maxSteps: 2, maxCompletionLength: 24 }).pipe(
  Layer.provide(Layer.provide(LocalGroups.layer, [Agent, Sums, Reward.layerOutcome])),
  Layer.provide([Model.layer(), ChatTemplate.layer()]),
  Layer.provide([Hub.layer(name), Dawn.layer, RunFolder.layer(folder)])
)
const program = Trainer.use(({ steps }) =>
  Stream.runForEach(steps, (one) => Effect.log(`outcome ${one.metrics.outcome}`))
)
NodeRuntime.runMain(Effect.provide(program, Training))
