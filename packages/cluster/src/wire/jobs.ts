/** The kinds of job, each with its request and its answer. */
// Numbers that are not finite must reach the driver, which skips their update.
// @effect-diagnostics schemaNumber:off
import {
  ChatError,
  ClusterError,
  ComputeError,
  ContextOverflow,
  InputError,
  LanguageModelError,
  RewardError
} from "@effect-grpo/core"
import { lossTypes } from "@effect-grpo/core/internal"
import { Effect, type Result, Schema, Struct } from "effect"
import { SchemaBinary } from "effect/encoding"
import { GroupPlan, Numbers, PlainRecord, Task, Trajectory } from "./values.ts"

/** Names the driver's adapter. A worker refuses work for any other than the one that it has loaded. */
const version = Schema.Int

const Digests = Schema.Record(Schema.String, Schema.String)

const jobs = {
  SetUp: {
    request: Schema.Struct({
      model: Schema.String,
      revision: Schema.NullOr(Schema.String),
      lora: Schema.Struct({ r: Schema.Int, alpha: Schema.Number, targets: Schema.Array(Schema.String) }),
      settings: PlainRecord
    }),
    answer: Schema.Struct({
      groupsAtOnce: Schema.Int,
      /** What must be as the driver has it, and what must be as the other workers have it. */
      model: Digests,
      environment: Digests
    })
  },
  Describe: {
    request: Schema.Null,
    answer: Schema.Struct({
      description: PlainRecord,
      chat: Schema.optional(PlainRecord),
      rewards: Schema.optional(Schema.Record(Schema.String, Schema.Number)),
      tasks: Schema.Array(Task),
      heldOutTasks: Schema.optional(Schema.Array(Task))
    })
  },
  Load: {
    /** Null stands for a file that is as it was last time. */
    request: Schema.Struct({ version, files: Schema.Record(Schema.String, Schema.NullOr(Schema.Uint8Array)) }),
    answer: Schema.Null
  },
  Play: {
    request: Schema.Struct({ version, plan: GroupPlan }),
    answer: Schema.Struct({ version, trajectories: Schema.Array(Trajectory) })
  },
  Gradient: {
    request: Schema.Struct({
      version,
      temperature: Schema.Number,
      rows: Schema.Array(
        Schema.Struct({ tokens: Numbers, mask: Numbers, advantage: Schema.Number, sampled: Schema.optional(Numbers) })
      ),
      loss: Schema.Struct({
        lossType: Schema.Literals(lossTypes),
        epsilon: Schema.Number,
        epsilonHigh: Schema.Number,
        importanceSamplingLevel: Schema.Literals(["token", "sequence"]),
        beta: Schema.Number,
        useBiasCorrectionKl: Schema.Boolean
      })
    }),
    answer: Schema.Struct({
      version,
      tokens: Schema.Int,
      loss: Schema.Number,
      entropy: Schema.Number,
      kl: Schema.Number,
      clipped: Schema.Array(Schema.Struct({ low: Schema.Int, high: Schema.Int })),
      logprobs: Schema.Array(Numbers),
      /** f32. Null if all are 0, as in a group of equal rewards. */
      values: Schema.NullOr(Schema.Uint8Array)
    })
  }
}

export const JobKind = Schema.Literals(Struct.keys(jobs))
export type JobKind = keyof typeof jobs
export type Request<Kind extends JobKind> = (typeof jobs)[Kind]["request"]["Type"]
export type Answer<Kind extends JobKind> = (typeof jobs)[Kind]["answer"]["Type"]

/** This worker cannot do the job, and another might. */
export class Unfit extends Schema.TaggedError<Unfit>()("Unfit", { message: Schema.String }) {}

const JobError = Schema.Union([
  ChatError,
  ClusterError,
  ComputeError,
  ContextOverflow,
  InputError,
  LanguageModelError,
  RewardError,
  Unfit
])
export type JobError = typeof JobError.Type

export interface Binary<A> {
  readonly encode: (value: A) => Effect.Effect<Uint8Array>
  readonly decode: (bytes: Uint8Array) => Effect.Effect<A>
}

/** Both ends run the same release, so a value that does not fit is a fault of ours. */
const binary = <A>(schema: Schema.Codec<unknown, unknown>): Binary<A> => {
  const codec = SchemaBinary.toCodec(schema)
  return {
    encode: (value) => Effect.orDie(Schema.encodeUnknownEffect(codec)(value)),
    decode: (bytes) => Effect.orDie(Schema.decodeUnknownEffect(codec)(bytes)) as Effect.Effect<A>
  }
}

const results = new Map(JobKind.literals.map((kind) => [kind, Schema.Result(jobs[kind].answer, JobError)]))

export const requestOf = <Kind extends JobKind>(kind: Kind): Binary<Request<Kind>> => binary(jobs[kind].request)

export const resultOf = <Kind extends JobKind>(kind: Kind): Binary<Result.Result<Answer<Kind>, JobError>> =>
  binary(results.get(kind)!)
