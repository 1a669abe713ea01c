import { ChatAgent, Evaluation, RunFolder } from "@effect-grpo/train"
import { Effect, Layer } from "effect"
import { Command, Flag } from "effect/cli"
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
  concurrency: maybe(Flag.Int("concurrency"), "The most episodes open at once (default: 64)"),
  memory,
  thinking,
  play,
  reply
}

export const evalCommand = Command.make(
  "eval",
  evalFlags,
  Effect.fnUntraced(function* ({ adapter, compare = true, episodesPerTask = 8, server, source, thinking, ...flags }) {
    const name = adapter === undefined ? "base" : "adapter"
    const onReply = yield* toOnReply(flags.reply)
    const settings = {
      ...flags.play,
      name,
      episodesPerTask,
      concurrency: flags.concurrency,
      onReply,
      saveEpisodes: true
    }
    const { concurrency: sequences, maxCompletionLength: completionLength } = yield* Evaluation.validate(settings)
    const options = { ...flags.memory, completionLength, sequences }
    if (server.container.image !== undefined) yield* checkMemory(source, { ...options, adapter })
    const agent = (folder: string | undefined) =>
      Layer.provideMerge(ChatAgent.layer, chatModelLayer(source, { ...options, adapter: folder }, { thinking }))

    // One model after the other, so that only one is ever in memory.
    const results = yield* Effect.gen(function* () {
      const own = yield* Effect.provide(
        Effect.andThen(Evaluation.begin(settings), Evaluation.run(settings)),
        agent(adapter)
      )
      if (adapter === undefined || !compare) return [own]
      const base = yield* Effect.provide(Evaluation.run({ ...settings, name: "base" }), agent(undefined))
      return [base, yield* Evaluation.compare(base, own)]
    }).pipe(Effect.provide(Layer.provideMerge(environmentLayer(server, flags.discovery), RunFolder.layer(flags.out))))
    yield* finalReport(flags.out)
    yield* print(results.map((result) => Evaluation.describe(result.name, result.summary)).join("\n"))
  })
).pipe(
  Command.withDescription("Play episodes without updates, and print the mean outcome with its interval, and pass@k")
)
