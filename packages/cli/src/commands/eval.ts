import type { ClusterGroups } from "@effect-grpo/cluster"
import { ChatAgent, Evaluation, RunFolder } from "@effect-grpo/train"
import { Effect, Layer } from "effect"
import { Command, Flag } from "effect/cli"
import { cluster, clusterOptions, driverLayer } from "../cluster.ts"
import { environmentLayer } from "../environmentLayer.ts"
import { config, discovery, maybe, memory, out, source, text, thinking } from "../flags.ts"
import { chatModelLayer, checkMemory } from "../layers.ts"
import { print } from "../output.ts"
import { reply, toOnReply } from "../replyFlags.ts"
import { server } from "../serverFlags.ts"
import { finalReport } from "../trackerFlags.ts"
import { play } from "../trainingFlags.ts"

export const evalFlags = {
  config,
  source,
  out,
  server,
  discovery,
  adapter: maybe(text("adapter", "DIR"), "Evaluate this adapter, and compare it with the base model"),
  compare: maybe(Flag.Boolean("compare"), "--no-compare leaves out the base model"),
  episodesPerTask: maybe(Flag.Int("num-generations"), "Episodes of each task (default: 8)"),
  concurrency: maybe(Flag.Int("concurrency"), "The most episodes open at once (default: 64; on a cluster, no limit)"),
  memory,
  thinking,
  play,
  cluster,
  reply
}

export const evalCommand = Command.make(
  "eval",
  evalFlags,
  Effect.fnUntraced(function* ({ adapter, compare = true, episodesPerTask = 8, server, source, thinking, ...flags }) {
    const { discovery, memory } = flags
    const settings = yield* Evaluation.validate({
      ...flags.play,
      name: adapter === undefined ? "base" : "adapter",
      episodesPerTask,
      // A cluster's workers take as many as they can.
      concurrency: flags.concurrency ?? (flags.cluster.url && Number.MAX_SAFE_INTEGER),
      onReply: yield* toOnReply(flags.reply),
      saveEpisodes: true
    })
    const completionLength = settings.maxCompletionLength
    const job = {
      server,
      discovery,
      thinking,
      contextLength: memory.contextLength,
      completionLength,
      groupSize: episodesPerTask
    }
    const driving = yield* clusterOptions(flags.cluster, job)
    const options = { ...memory, completionLength, sequences: settings.concurrency }

    // One model after the other, so that only one is ever in memory.
    const both = Effect.fnUntraced(function* <E, R>(
      evaluate: (settings: Evaluation.Settings, adapter?: string) => Effect.Effect<Evaluation.Result, E, R>
    ) {
      const own = yield* evaluate({ ...settings, beginsRun: true }, adapter)
      if (adapter === undefined || !compare) return [own]
      const base = yield* evaluate({ ...settings, name: "base" })
      return [base, yield* Evaluation.compare(base, own)]
    })
    const onWorkers = (cluster: ClusterGroups.Options) =>
      both((own, adapter) =>
        Effect.provide(Evaluation.runOnGroups(own), driverLayer(cluster, source, { ...options, adapter }))
      )
    const here = both((own, adapter) =>
      Effect.provide(
        Evaluation.run(own),
        Layer.provideMerge(ChatAgent.layer, chatModelLayer(source, { ...options, adapter }, { thinking }))
      )
    ).pipe(Effect.provide(environmentLayer(server, discovery)))

    if (!driving && server.container.image !== undefined) yield* checkMemory(source, { ...options, adapter })
    const folder = RunFolder.layer(flags.out)
    const results = yield* driving ? Effect.provide(onWorkers(driving), folder) : Effect.provide(here, folder)
    yield* finalReport(flags.out)
    yield* print(results.map((result) => Evaluation.describe(result.name, result.summary)).join("\n"))
  })
).pipe(
  Command.withDescription("Play episodes without updates, and print the mean outcome with its interval, and pass@k")
)
