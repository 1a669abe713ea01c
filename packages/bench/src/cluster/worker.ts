/** A worker of mocks, in the cluster that `CLUSTER_URL` names. */
import { ClusterWorker } from "@effect-grpo/cluster"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { Config, Effect, References } from "effect"
import { type Load, workerLayer } from "./mocks.ts"

Config.Redacted("CLUSTER_URL").pipe(
  Effect.flatMap((url) => ClusterWorker.run({ url, layer: ({ settings }) => workerLayer(settings as Load) })),
  Effect.provideService(References.MinimumLogLevel, "Warn"),
  NodeRuntime.runMain
)
