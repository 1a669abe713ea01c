import { ClusterWorker } from "@effect-grpo/cluster"
import { Dawn } from "@effect-grpo/compute"
import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { clusterUrl, workerLayer } from "../cluster.ts"
import { compute, maybe, memory, text } from "../flags.ts"

export const worker = Command.make(
  "worker",
  {
    url: Flag.withDescription(clusterUrl, "The cluster's PostgreSQL database (required)"),
    host: maybe(text("host", "ADDRESS"), "The address to listen on (default: loopback)"),
    port: maybe(Flag.Int("port"), "The port to listen on (default: a free one)"),
    advertise: maybe(
      text("advertise", "ADDRESS"),
      "The name or address by which the driver reaches it (default: --host)"
    ),
    groupsAtOnce: Flag.Int("groups-at-once").pipe(
      Flag.withDescription("Groups that it takes at a time (default: 1)"),
      Flag.withDefault(1)
    ),
    own: {
      model: maybe(
        text("model", "ID|DIR"),
        "Where this machine has the run's model (default: where the driver has it)"
      ),
      device: compute.device,
      memoryBytes: memory.memoryBytes,
      activationBytes: memory.activationBytes
    }
  },
  Effect.fnUntraced(function* ({ own, ...options }) {
    // The device opens only with the first run, which may be hours away.
    if (own.device !== undefined) yield* Dawn.devices({ device: own.device })
    return yield* ClusterWorker.run({ ...options, layer: workerLayer({ ...own, groupsAtOnce: options.groupsAtOnce }) })
  })
).pipe(Command.withDescription("Join a cluster, and play groups for its train and eval runs until stopped"))
