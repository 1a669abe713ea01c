import { Reward, Trainer } from "@effect-grpo/core"
import { Grpo, RunFolder } from "@effect-grpo/train"
import { Effect, Layer, Stream } from "effect"
import { Command } from "effect/cli"
import { join } from "node:path"
import { environmentLayer } from "../environmentLayer.ts"
import { adapter, discovery, grpo, lora, memory, model, out, thinking } from "../flags.ts"
import { chatModelLayer, checkMemory } from "../layers.ts"
import { print } from "../output.ts"
import { reply, toOnReply } from "../replyFlags.ts"
import { server } from "../serverFlags.ts"

export const train = Command.make(
  "train",
  { model, out, server, discovery, adapter, lora, memory, thinking, grpo, reply },
  Effect.fnUntraced(function* ({ adapter, discovery, grpo, lora, memory, model, out, reply, server, thinking }) {
    const settings = { ...grpo, onReply: yield* toOnReply(reply) }
    const { maxCompletionLength: completionLength, numGenerations, seed, tasksPerStep } = yield* Grpo.validate(settings)
    const options = { adapter, lora, seed, ...memory, completionLength, sequences: numGenerations * tasksPerStep }
    if (server.container.image !== undefined) yield* checkMemory(model, options)
    // Built from the bottom up, so that a taken folder or a wrong URL fails before the model is fetched.
    const Training = Grpo.layer(settings).pipe(
      Layer.provide(chatModelLayer(model, options, { thinking })),
      Layer.provide([environmentLayer(server, discovery), Reward.layerOutcome]),
      Layer.provide(RunFolder.layer(out))
    )
    yield* Effect.provide(
      Trainer.use(({ steps }) => Stream.runDrain(steps)),
      Training
    )
    yield* print(join(out, "adapter"))
  })
).pipe(Command.withDescription("Train a LoRA adapter with GRPO against an ORS environment, and print its folder"))
