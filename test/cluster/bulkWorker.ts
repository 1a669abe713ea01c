import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Redacted } from "effect"
import { ClusterWorker } from "effect-grpo/cluster"
import { workerLayer } from "./bulk.ts"

NodeRuntime.runMain(
  ClusterWorker.run({ url: Redacted.make(process.argv[2]), layer: ({ settings }) => workerLayer(settings) })
)
