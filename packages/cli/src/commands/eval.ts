import { OpenAiAgent } from "@effect-grpo/ai"
import type { ClusterGroups } from "@effect-grpo/cluster"
import type { InputError } from "@effect-grpo/core"
import { evalSettings } from "@effect-grpo/core/internal"
import { Evaluation, RunFolder } from "@effect-grpo/train"
import { Effect, Layer } from "effect"
import { Command, Flag } from "effect/cli"
import { cluster, clusterOptions, driverLayer } from "../cluster.ts"
import { compute, config, jsonObject, maybe, memory, out, source, text, thinking, toggle } from "../flags.ts"
import { chatModelLayer, checkMemory, type LoadOptions } from "../layers.ts"
import { print } from "../output.ts"
import { reply, toOnReply } from "../replyFlags.ts"
import { flagsFor } from "../settingFlags.ts"
import { agentLayerOf, refuseLoopSettings } from "../tasks/agent.ts"
import { agentFlagsOf, refuseStray } from "../tasks/check.ts"
import { agent, mix, played } from "../tasks/flags.ts"
import { membersOf, type Played, playedLayer } from "../tasks/layer.ts"
import { resolvePlayed } from "../tasks/mix.ts"
import { secretVariable } from "../tasks/ors.ts"
import { finalReport } from "../trackerFlags.ts"
import { asTrained } from "../trainedModel.ts"
import { play } from "../trainingFlags.ts"

export const evalFlags = {
  config,
  source,
  out,
  resume: toggle("resume", "Finish the evaluation in --out, with its settings"),
  played,
  agent,
  mix,
  adapter: maybe(text("adapter", "DIR"), "Evaluate this adapter, and compare it with the base model"),
  compare: maybe(Flag.Boolean("compare"), "--no-compare leaves out the base model"),
  baseUrl: maybe(text("base-url", "URL"), "Ask the --model of this OpenAI-compatible server, in place of a local one"),
  keyVariable: maybe(
    text("api-key-variable", "NAME"),
    "The variable that holds that server's key (default: OPENAI_API_KEY)"
  ),
  body: maybe(
    jsonObject("request-body"),
    'More fields for each request to it, such as {"presence_penalty": 1}; null leaves one out'
  ),
  numGenerations: flagsFor({ numGenerations: evalSettings.numGenerations }).numGenerations,
  concurrency: maybe(
    Flag.Int("concurrency"),
    "The most episodes open at once (default: 64; 16 with --mcp or --agent-command; 8 with --base-url; no limit on a cluster)"
  ),
  compute,
  memory,
  thinking,
  play,
  cluster,
  reply
}

type Flags = Command.Command.Config.Infer<typeof evalFlags>
type Settings = Effect.Success<ReturnType<typeof Evaluation.validate>>

const refuseConflicts = ({
  adapter,
  agent,
  baseUrl,
  body,
  cluster,
  compute,
  keyVariable,
  memory,
  source,
  thinking
}: Flags): Effect.Effect<void, InputError> => {
  const local = {
    adapter,
    thinking,
    ...compute,
    ...agentFlagsOf({ agent }),
    cluster: cluster.url,
    revision: source.revision,
    "context-length": memory.contextLength,
    "device-memory": memory.memoryBytes,
    "activation-memory": memory.activationBytes
  }
  return baseUrl === undefined
    ? refuseStray({ "api-key-variable": keyVariable, "request-body": body }, "without --base-url")
    : refuseStray(local, "with --base-url")
}

const usualConcurrency = ({ baseUrl, cluster }: Flags, played: Played): number | undefined => {
  if (baseUrl) return 8
  if (cluster.url) return Number.MAX_SAFE_INTEGER
  // Each episode has processes of its own.
  return membersOf(played).some(({ agent, file }) => (file.mcp ?? agent?.command) !== undefined) ? 16 : undefined
}

/** The adapter and then the base model, one after the other, so that only one is ever in memory. */
const withBaseline = Effect.fnUntraced(function* <E, R>(
  { adapter, compare = true }: Flags,
  settings: Settings,
  evaluate: (settings: Settings, adapter?: string) => Effect.Effect<Evaluation.Result, E, R>
) {
  const own = yield* evaluate(settings, adapter)
  if (adapter === undefined || !compare) return [own]
  yield* Effect.logInfo("Now the base model plays the same tasks. --no-compare leaves that out.")
  const base = yield* evaluate({ ...settings, name: "base", beginsRun: false })
  return [base, yield* Evaluation.compare(base, own)]
})

const locally = Effect.fnUntraced(function* (flags: Flags, played: Played, settings: Settings, load: LoadOptions) {
  const { source, thinking } = flags
  const options = { ...load, sequences: settings.concurrency }
  if (membersOf(played).some(({ server }) => server.container.image !== undefined))
    yield* checkMemory(source, { ...options, adapter: flags.adapter })
  const agentLayer = yield* agentLayerOf(played, source.model)
  return yield* withBaseline(flags, settings, (own, adapter) =>
    Effect.provide(
      Evaluation.run(own),
      Layer.provideMerge(agentLayer, chatModelLayer(source, { ...options, adapter }, { thinking }))
    )
  ).pipe(Effect.provide(playedLayer(played)))
})

const onWorkers = (flags: Flags, settings: Settings, options: LoadOptions, cluster: ClusterGroups.Options) =>
  withBaseline(flags, settings, (own, adapter) =>
    Effect.provide(Evaluation.runOnGroups(own), driverLayer(cluster, flags.source, { ...options, adapter }))
  )

const throughServer = Effect.fnUntraced(function* (
  { body, keyVariable, source }: Flags,
  played: Played,
  settings: Settings,
  baseUrl: string
) {
  const apiKey = keyVariable === undefined ? undefined : yield* secretVariable(keyVariable)
  const hosted = OpenAiAgent.layer({ baseUrl, model: source.model, apiKey, body })
  return [yield* Effect.provide(Evaluation.run(settings), Layer.provideMerge(playedLayer(played), hosted))]
})

export const evalCommand = Command.make(
  "eval",
  evalFlags,
  Effect.fnUntraced(function* (flags) {
    const { baseUrl, thinking } = flags
    yield* refuseConflicts(flags)
    const played = yield* resolvePlayed({ ...flags.played, agent: flags.agent }, flags.mix)
    const settings = yield* Evaluation.validate({
      ...flags.play,
      name: flags.adapter === undefined ? "base" : "adapter",
      numGenerations: flags.numGenerations,
      concurrency: flags.concurrency ?? usualConcurrency(flags, played),
      onReply: yield* toOnReply(flags.reply),
      saveEpisodes: true,
      keepEpisodes: false,
      beginsRun: true
    })
    yield* refuseLoopSettings(played, settings)
    const driving = yield* clusterOptions(flags.cluster, {
      played,
      thinking,
      contextLength: flags.memory.contextLength,
      completionLength: settings.maxCompletionLength,
      groupSize: settings.numGenerations
    })
    const results = yield* Effect.gen(function* () {
      if (baseUrl) return yield* throughServer(flags, played, settings, baseUrl)
      const load = {
        ...(yield* asTrained(flags.compute, flags.adapter)),
        ...flags.memory,
        completionLength: settings.maxCompletionLength
      }
      return driving ? yield* onWorkers(flags, settings, load, driving) : yield* locally(flags, played, settings, load)
    }).pipe(Effect.provide(RunFolder.layer(flags.out, { resume: flags.resume })))
    yield* finalReport(flags.out)
    yield* print(results.map((result) => Evaluation.describe(result.name, result.summary)).join("\n"))
  })
).pipe(
  Command.withDescription("Play episodes without updates, and print the mean outcome with its interval, and pass@k")
)
