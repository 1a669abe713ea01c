/**
 * Evaluates the adapter of a demo run on held-out tickets, and then uses it as an Effect AI `LanguageModel`.
 *
 *   effect-grpo demo --offline --out runs/demo
 *   node examples/adapter.ts runs/demo
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Effect, Layer, Schema } from "effect"
import { Definition } from "effect-grpo"
import { ChatLanguageModel } from "effect-grpo/ai"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { helpdesk } from "effect-grpo/demo"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { ChatAgent, Evaluation, RunFolder } from "effect-grpo/train"
import { Chat, Tool, Toolkit } from "effect/ai"

const [run = "runs/demo", folder = `${run}/checked`] = process.argv.slice(2)

const Trained = Layer.merge(Model.layer({ adapter: `${run}/adapter` }), ChatTemplate.layer()).pipe(
  Layer.provide([Layer.unwrap(Effect.map(Export.baseModel(run), ({ model }) => Hub.layer(model))), Dawn.layer])
)

const evaluate = Evaluation.run({ name: "adapter", numGenerations: 1, maxCompletionLength: 64, beginsRun: true }).pipe(
  Effect.flatMap(({ name, summary }) => Effect.log(Evaluation.describe(name, summary))),
  Effect.provide([ChatAgent.layer, Definition.layer(helpdesk, { split: "test" }), RunFolder.layer(folder)])
)

// The tools that it was trained with, now with your handlers.
const Desk = Toolkit.make(
  Tool.make("notify", {
    description: "Notify a person.",
    parameters: Schema.Struct({ person: Schema.String }),
    success: Schema.String
  }),
  Tool.make("read", { description: "Read the ticket.", success: Schema.String })
)
const Handlers = Desk.toLayer({
  read: () => Effect.succeed("tester: Tom, owner: Lily, reporter: Max"),
  notify: ({ person }) => Effect.as(Effect.log(`The model notifies ${person}.`), "Done.")
})

const use = Effect.gen(function* () {
  const chat = yield* Chat.empty
  yield* chat.generateText({ prompt: "Read the ticket, then notify its owner.", toolkit: Desk })
  yield* chat.generateText({ prompt: [], toolkit: Desk })
}).pipe(Effect.provide([ChatLanguageModel.layer({ temperature: 0.1, maxTokens: 64 }), Handlers]))

NodeRuntime.runMain(Effect.provide(Effect.andThen(evaluate, use), Trained))
