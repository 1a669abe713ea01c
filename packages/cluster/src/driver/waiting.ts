/** What a driver without a ready worker is waiting for, and whether there is any point. */
import { ClusterError } from "@effect-grpo/core"
import { Array } from "effect"
import type { WorkerStatus } from "./supervise.ts"

export interface Known {
  readonly address: string
  /** Undefined until it has answered, or failed to. */
  status?: WorkerStatus
  /** Why it was last turned away, and since when it has been. Cleared when it is ready. */
  rejection?: { readonly reason: string; readonly since: number } | undefined
}

/** Long enough for two more tries, and for someone who is watching to start a worker that fits. */
const patienceMilliseconds = 150_000

export const describeWait = (workers: ReadonlyArray<Known>, database: string): string => {
  const counts = Object.entries(Array.groupBy(workers, ({ status }) => status ?? "not answering"))
  return counts.length === 0
    ? `Waiting for a worker. Start one with: effect-grpo worker --cluster ${database}`
    : `Waiting for a worker: ${counts.map(([status, { length }]) => `${length} ${length === 1 ? "is" : "are"} ${status}`).join(", ")}.`
}

export const reasonToStop = (workers: ReadonlyArray<Known>, now: number): ClusterError | undefined => {
  const refusing = workers.filter(({ status }) => status === "refusing the token")
  const rejected = workers.filter(({ status }) => status === "turned away")
  if (workers.length === 0 || refusing.length + rejected.length < workers.length) return undefined
  if (refusing.length > 0) {
    return new ClusterError({
      reason: "Unauthorized",
      message: `The cluster's token was refused by ${refusing.map(({ address }) => address).join(", ")}, and there is no other worker.`,
      remedy: "Restart the workers with this database, so that they read its token again."
    })
  }
  if (rejected.some(({ rejection }) => now - rejection!.since < patienceMilliseconds)) return undefined
  return new ClusterError({
    reason: "WorkerFailed",
    message: `No worker can take this run. ${rejected[0]!.rejection!.reason}`,
    remedy: "Correct that, and start the run again. One that had begun continues with --resume."
  })
}
