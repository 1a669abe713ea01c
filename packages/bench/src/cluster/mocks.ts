/** A model that computes nothing: its turns take a fixed time, and its adapter and gradients have a chosen size. */
import { type Groups, Learner, Reward } from "@effect-grpo/core"
import { MockChat, MockEnvironment, MockLearner, MockPolicy } from "@effect-grpo/testing"
import { ChatAgent, LocalGroups } from "@effect-grpo/train"
import { Effect, Layer } from "effect"

export type Load = Readonly<Record<"turnMilliseconds" | "tensorBytes", number>>

export const learnerLayer = ({ tensorBytes }: Load): Layer.Layer<Learner> =>
  Layer.effect(
    Learner,
    Learner.useSync((mock) => ({
      ...mock,
      replication: {
        ...mock.replication,
        state: Effect.map(Effect.zip(mock.replication.state, mock.replication.version), ([files, version]) =>
          new Map(files).set("ballast", new Uint8Array(tensorBytes).fill(version))
        ),
        exportGradient: () => Effect.sync(() => new Float32Array(Math.max(1, tensorBytes / 4)).fill(1))
      }
    }))
  ).pipe(Layer.provide(MockLearner.layer()))

export const workerLayer = (load: Load): Layer.Layer<Groups | Learner> =>
  LocalGroups.layer.pipe(
    Layer.provide(ChatAgent.layer),
    Layer.provide(MockPolicy.layer({ before: { sample: () => Effect.sleep(load.turnMilliseconds) } })),
    Layer.provide([MockChat.layer(), MockEnvironment.layer({ tasks: 32 }), Reward.layerOutcome]),
    Layer.provideMerge(learnerLayer(load))
  )
