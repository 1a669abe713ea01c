/** A cluster's flags to the driver's Layers, and what the driver sends to the workers' Layers. */
import { ClusterGroups, type ClusterWorker } from "@effect-grpo/cluster"
import { type ClusterError, InputError } from "@effect-grpo/core"
import type { OpenReward } from "@effect-grpo/ors"
import { ChatAgent, LocalGroups } from "@effect-grpo/train"
import { Effect, Layer, Redacted } from "effect"
import { Flag } from "effect/cli"
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { checkServer, environmentLayer, type ServerFlags } from "./environmentLayer.ts"
import { maybe, text, type Values } from "./flags.ts"
import { chatModelLayer, type LoadOptions, modelLayer, rewardLayer, type Source } from "./layers.ts"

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
  readonly server: ServerFlags
  readonly discovery: OpenReward.Options
  readonly evalSplit?: string | undefined
  readonly thinking: boolean | undefined
  readonly callBonus?: number | undefined
  readonly contextLength: number | undefined
  readonly completionLength: number
  readonly groupSize: number
}

const refuseSecrets = ({ container, secrets, urls }: ServerFlags): Effect.Effect<void, InputError> => {
  const remedy =
    "Secrets never cross a cluster. Set each in the workers' variables: OPENREWARD_API_KEY, or one that --secret names."
  if (urls.some((url) => /[@?#]/.test(url))) {
    return Effect.fail(new InputError({ message: "With --cluster, --env cannot have a login or a query.", remedy }))
  }
  return [...secrets, ...(container.secretVariables ?? [])].every((flag) => /^[A-Z_a-z]\w*(:|$)/.test(flag))
    ? Effect.void
    : Effect.fail(new InputError({ message: "The flag of a secret does not hold a variable's name.", remedy }))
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
  yield* Effect.andThen(checkServer(job.server), refuseSecrets(job.server))
  yield* ClusterGroups.validate({ url, lease })
  return { url, lease, settings: { job } }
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
  Effect.fnUntraced(function* ({ lora, settings, ...run }: ClusterWorker.Run) {
    // The driver runs the same release.
    const job = settings.job as Job | undefined
    if (job?.server === undefined) {
      return yield* new InputError({
        message: "The run's driver is a program, and not effect-grpo's train or eval.",
        remedy: "Start that program's own workers."
      })
    }
    const { completionLength, contextLength, thinking } = job
    const source =
      model === undefined ? { model: run.model, revision: run.revision ?? undefined } : { model, revision: undefined }
    const options = { ...own, lora, contextLength, completionLength, sequences: job.groupSize * groupsAtOnce }
    return LocalGroups.layer.pipe(
      Layer.provide(ChatAgent.layer),
      Layer.provideMerge(chatModelLayer(source, options, { thinking })),
      Layer.provide([environmentLayer(job.server, job.discovery, job.evalSplit), rewardLayer(job.callBonus)])
    )
  }, Layer.unwrap)
