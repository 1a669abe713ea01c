/**
 * What a driver says to a worker. Every call is short and may be repeated, because Effect Cluster resends calls and
 * interrupts them when the database falters. Work is a numbered job, which outlives the calls that ask about it.
 */
import { Schema } from "effect"
import { ClusterSchema, Entity } from "effect/cluster"
import { Rpc } from "effect/rpc"
import manifest from "../../../../package.json" with { type: "json" }
import { JobKind } from "./jobs.ts"

/** Both ends must run the same one, since the layout of a gradient is no promise. */
export const release: string = manifest.version

/** A driver counts an epoch up whenever it has given a worker up, so that nothing from before can pass for new. */
export const Ticket = Schema.Struct({ driver: Schema.String, epoch: Schema.Int })
export type Ticket = typeof Ticket.Type

/** The worker no longer knows the ticket or the job. */
export class Forgotten extends Schema.TaggedError<Forgotten>()("Forgotten", {}) {}

const job = { ticket: Ticket, job: Schema.Int }

export const Worker = Entity.make("Worker", [
  /** Takes the worker for one lease, unless another driver has it. */
  Rpc.make("Claim", {
    payload: { ticket: Ticket, lease: Schema.Finite },
    success: Schema.Struct({ granted: Schema.Boolean, release: Schema.String })
  }),
  /** Keeps it for another. It never takes one, since a worker that has restarted has none of the ticket's work. */
  Rpc.make("Renew", { payload: { ticket: Ticket }, error: Forgotten }),
  /** Names the worker's process. */
  Rpc.make("Identify", { success: Schema.String }),
  /** Lets it go. With a reason, it has been turned away. */
  Rpc.make("Dismiss", { payload: { ticket: Ticket, reason: Schema.NullOr(Schema.String) } }),
  /** A chunk of a job's request. The job starts when all have come. */
  Rpc.make("Send", {
    payload: { ...job, kind: JobKind, index: Schema.Int, count: Schema.Int, chunk: Schema.Uint8Array },
    error: Forgotten
  }),
  /** How many chunks the answer has, or null if there is none after a while. */
  Rpc.make("Await", { payload: job, success: Schema.NullOr(Schema.Int), error: Forgotten }),
  Rpc.make("Fetch", { payload: { ...job, index: Schema.Int }, success: Schema.Uint8Array, error: Forgotten }),
  /** Stops the job, and frees its answer. */
  Rpc.make("Drop", { payload: job })
]).annotate(ClusterSchema.ShardGroup, (id) => id)
