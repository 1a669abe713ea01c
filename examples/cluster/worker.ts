/**
 * A worker with an environment in its own process and a reward of its own. Start any number, and `train.ts` once.
 *
 *   CLUSTER_URL=postgres://… node examples/cluster/worker.ts
 */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Config, Effect, Layer } from "effect"
import { Definition, Reward } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { ClusterWorker } from "effect-grpo/cluster"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { ChatAgent, LocalGroups } from "effect-grpo/train"
import restock from "../environment.ts"

const Brief = Reward.layer(({ mask, outcome }) => outcome - 0.001 * mask.filter(Boolean).length)

// The driver names the model and the adapter's shape, and sends the adapter's values.
const layer = ({ lora, model, revision }: ClusterWorker.Run) =>
  LocalGroups.layer.pipe(
    Layer.provide(ChatAgent.layer),
    Layer.provideMerge(Model.layer({ lora })),
    Layer.provide([ChatTemplate.layer(), Definition.layer(restock), Brief]),
    Layer.provide([Hub.layer(model, { revision: revision ?? undefined }), Dawn.layer])
  )

NodeRuntime.runMain(Effect.flatMap(Config.Redacted("CLUSTER_URL"), (url) => ClusterWorker.run({ url, layer })))
