/** A cluster's flags to the driver's Layers, and what the driver sends to the workers' Layers. */
import { ClusterGroups, type ClusterWorker } from "@effect-grpo/cluster"
import { type ClusterError, InputError } from "@effect-grpo/core"
import { LocalGroups } from "@effect-grpo/train"
import { Effect, Layer, Record, Redacted } from "effect"
import { Flag } from "effect/cli"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { maybe, text, type Values } from "./flags.ts"
import { chatModelLayer, type LoadOptions, modelLayer, type Source } from "./layers.ts"
import { agentLayerOf } from "./tasks/agent.ts"
import type { TaskFlags } from "./tasks/flags.ts"
import { membersOf, type Played, playedLayer } from "./tasks/layer.ts"
import { isModule } from "./tasks/modules.ts"

export const clusterUrl = Flag.map(text("cluster", "URL"), (url) => Redacted.make(url))

export const cluster = {
  url: maybe(clusterUrl, "Play the groups on the workers of this PostgreSQL database"),
  lease: maybe(
    Flag.map(Flag.Finite("cluster-lease"), (seconds) => 1000 * seconds),
    "Seconds of silence after which a worker's groups go to others (default: 30)"
  )
}

/** The flags that a worker needs. Secrets are among them by name only. */
export interface Job {
  readonly played: Played
  readonly thinking: boolean | undefined
  readonly contextLength: number | undefined
  readonly completionLength: number
  readonly groupSize: number
  readonly pinnedAdapters?: number
}

const refuseSecrets = ({
  reward,
  server: { container, secrets, urls }
}: TaskFlags): Effect.Effect<void, InputError> => {
  const remedy =
    "Secrets never cross a cluster. Set each in the workers' variables: OPENREWARD_API_KEY, or one that --secret names."
  for (const [flag, values] of Object.entries({ env: urls, "judge-url": [reward.judgeUrl ?? ""] })) {
    if (values.some((url) => /[@?#]/.test(url) && !isModule(url)))
      return Effect.fail(
        new InputError({ message: `With --cluster, --${flag} cannot have a login or a query.`, remedy })
      )
  }
  return [...secrets, ...(container.secretVariables ?? []), reward.judgeKeyVariable ?? "NONE"].every((flag) =>
    /^[A-Z_a-z]\w*(:|$)/.test(flag)
  )
    ? Effect.void
    : Effect.fail(new InputError({ message: "The flag of a secret does not hold a variable's name.", remedy }))
}

/** A worker has a working folder of its own. */
const withAbsolutePaths = <Flags extends TaskFlags>(flags: Flags): Flags => {
  const { agent, file, reward, server, trained } = flags
  const ifModule = <A extends string | undefined>(name: A): A | string =>
    name && isModule(name) ? resolve(name) : name
  const absolute = (path: string | undefined): string | undefined => path && resolve(path)
  return {
    ...flags,
    server: { ...server, urls: server.urls.map(ifModule) },
    file: { ...file, tasks: absolute(file.tasks), mcp: absolute(file.mcp) },
    reward: { ...reward, reward: ifModule(reward.reward), judgeRubric: absolute(reward.judgeRubric) },
    trained: trained && { ...trained, evalTasks: absolute(trained.evalTasks) },
    agent: agent && { ...agent, module: absolute(agent.module), cwd: process.cwd() }
  }
}

/** Undefined without `--cluster`. Whatever cannot work is refused here, before a model is loaded. */
export const clusterOptions = Effect.fnUntraced(function* (
  { lease, url }: Values<typeof cluster>,
  job: Job
): Effect.fn.Return<ClusterGroups.Options | undefined, ClusterError | InputError> {
  if (url === undefined) {
    if (lease === undefined) return undefined
    return yield* new InputError({
      message: "--cluster-lease was given without a cluster.",
      remedy: "Add --cluster URL, or leave it out."
    })
  }
  yield* Effect.forEach(membersOf(job.played), refuseSecrets)
  yield* ClusterGroups.validate({ url, lease })
  const played =
    "mix" in job.played ? { mix: Record.map(job.played.mix, withAbsolutePaths) } : withAbsolutePaths(job.played)
  return { url, lease, settings: { job: { ...job, played } } }
})

export const driverLayer = (options: ClusterGroups.Options, { model, revision }: Source, own: LoadOptions) =>
  Layer.provideMerge(
    ClusterGroups.layer(options),
    // A worker has a working folder of its own.
    modelLayer({ model: existsSync(model) ? resolve(model) : model, revision }, { ...own, sequences: 1 })
  )

export interface WorkerFlags extends Pick<LoadOptions, "activationBytes" | "device" | "memoryBytes"> {
  readonly model: string | undefined
  readonly groupsAtOnce: number
}

export const workerLayer = ({ groupsAtOnce, model, ...own }: WorkerFlags) =>
  Effect.fnUntraced(function* ({ lora, quantize, settings, ...run }: ClusterWorker.Run) {
    // The driver runs the same release.
    const job = settings.job as Job | undefined
    if (job?.played === undefined) {
      return yield* new InputError({
        message: "The run's driver is a program, and not effect-grpo's train or eval.",
        remedy: "Start that program's own workers."
      })
    }
    const { completionLength, contextLength, pinnedAdapters, thinking } = job
    const source =
      model === undefined ? { model: run.model, revision: run.revision ?? undefined } : { model, revision: undefined }
    const options = {
      ...own,
      lora,
      quantize,
      contextLength,
      completionLength,
      pinnedAdapters,
      sequences: job.groupSize * groupsAtOnce
    }
    return LocalGroups.layer.pipe(
      Layer.provide(yield* agentLayerOf(job.played, run.model)),
      Layer.provideMerge(chatModelLayer(source, options, { thinking })),
      Layer.provide(playedLayer(job.played))
    )
  }, Layer.unwrap)
