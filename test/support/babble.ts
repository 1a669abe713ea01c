/** A world in which a tiny random model plays episodes of a few turns, of uneven length and with uneven rewards. */
import { Effect, Layer, Logger, Stream } from "effect"
import { Chat, Json, Reward, Trainer } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { MockChat, MockEnvironment } from "effect-grpo/testing"
import { Grpo, RunFolder } from "effect-grpo/train"

export const stopTokens = Array.from({ length: 32 }, (_, at) => 6 * at)

/** Every turn is read as a call. */
const chat = Layer.effect(
  Chat,
  Chat.useSync((mock) => ({
    ...mock,
    stopTokens,
    continuation: () => Effect.succeed([7, 8, 9]),
    parse: (tokens) => ({ content: "", calls: [{ name: "say", arguments: Json.object({ token: tokens[0] }) }] })
  }))
).pipe(Layer.provide(MockChat.layer()))

const environment = MockEnvironment.layer({
  tasks: 7,
  tools: {
    say: (input) => ({ reward: (Number(input.get("token")) % 3) / 2, finished: Number(input.get("token")) > 110 })
  }
})

export const babble = (
  model: string,
  out: string,
  settings: Grpo.Settings,
  more: { adapter?: string; resume?: boolean; each?: (step: number) => unknown } = {}
) =>
  Effect.provide(
    Trainer.use(({ steps }) => Stream.runForEach(steps, ({ step }) => Effect.sync(() => more.each?.(step)))),
    Grpo.layer({ numGenerations: 4, tasksPerStep: 2, maxCompletionLength: 24, ...settings }).pipe(
      Layer.provide(Layer.provide(Model.layer({ lora: { r: 4, alpha: 6 }, adapter: more.adapter }), Hub.layer(model))),
      Layer.provide([chat, environment, Reward.layerOutcome]),
      Layer.provide(RunFolder.layer(out, { resume: more.resume })),
      Layer.provide(Logger.layer([]))
    )
  )
