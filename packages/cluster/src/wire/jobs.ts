/** The kinds of job, each with its request and its answer. */
// Numbers that are not finite must reach the driver, which skips their update.
// @effect-diagnostics schemaNumber:off
import {
  ChatError,
  ClusterError,
  ComputeError,
  ContextOverflow,
  InputError,
  Json,
  LanguageModelError,
  RewardError
} from "@effect-grpo/core"
import {
  GroupPlanSchema,
  GrpoRowSchema,
  LossSettingsSchema,
  Numbers,
  SamplingSchema,
  ScoredTrajectorySchema,
  TaskSchema
} from "@effect-grpo/core/internal"
import { Effect, type Result, Schema, SchemaTransformation, Struct } from "effect"
import { SchemaBinary } from "effect/encoding"

/** Whatever holds text crosses as JSON, since UTF-8 has no place for half a surrogate pair. */
const asJson = <A>(schema: Schema.Codec<A, unknown>): Schema.Codec<A, string> =>
  Schema.fromJsonString(Schema.toCodecJson(schema))

const PlainRecord = Schema.String.pipe(
  Schema.decodeTo(
    Schema.Record(Schema.String, Schema.Unknown),
    SchemaTransformation.transform<Readonly<Record<string, unknown>>, string>({
      decode: JSON.parse,
      encode: Json.stringify
    })
  )
)

/** Names the driver's adapter. A worker refuses work for any other than the one that it has loaded. */
const version = Schema.Int

const Digests = Schema.Record(Schema.String, Schema.String)

/** Null stands for a file that is as it was in the last `Load`. */
const Files = Schema.Record(Schema.String, Schema.NullOr(Schema.Uint8Array))

/** How long the worker's device has worked since its last answer. */
const busySeconds = Schema.optional(Schema.Number)

const play = {
  request: Schema.Struct({ version, plan: asJson(GroupPlanSchema) }),
  answer: Schema.Struct({
    version,
    busySeconds,
    trajectories: Schema.Array(asJson(ScoredTrajectorySchema)),
    logprobGap: Schema.optional(Schema.Number)
  })
}

const jobs = {
  SetUp: {
    request: Schema.Struct({
      model: Schema.String,
      revision: Schema.NullOr(Schema.String),
      lora: Schema.Struct({ r: Schema.Int, alpha: Schema.Number, targets: Schema.Array(Schema.String) }),
      quantize: Schema.optional(Schema.Literals(["q8", "nf4"])),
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
      tasks: asJson(Schema.Array(TaskSchema)),
      heldOutTasks: Schema.optional(asJson(Schema.Array(TaskSchema)))
    })
  },
  Load: { request: Schema.Struct({ version, files: Files }), answer: Schema.Null },
  /** The worker holds the adapter until the job is dropped. */
  Pin: { request: Schema.Struct({ step: Schema.Int, files: Files }), answer: Schema.Null },
  Play: play,
  /** Under a pinned adapter, whose step is the version. It goes on through a `Load`. */
  PlayPinned: play,
  Gradient: {
    request: Schema.Struct({
      version,
      rows: Schema.Array(GrpoRowSchema),
      loss: LossSettingsSchema,
      unchecked: Schema.optional(Schema.Boolean),
      ...SamplingSchema.fields
    }),
    answer: Schema.Struct({
      version,
      busySeconds,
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

/** A gradient's values, which a message may hold at any alignment. */
export const floatsOf = (bytes: Uint8Array): Float32Array =>
  bytes.byteOffset % 4 === 0
    ? new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
    : new Float32Array(new Uint8Array(bytes).buffer)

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

/** A value that is out of range is for the worker's services to refuse, as they would in the driver's process. */
const unchecked = { disableChecks: true }

/** Both ends run the same release, so a value that does not fit is a fault of ours. */
const binary = <A>(schema: Schema.Codec<unknown, unknown>): Binary<A> => {
  const codec = SchemaBinary.toCodec(schema)
  return {
    encode: (value) => Effect.orDie(Schema.encodeUnknownEffect(codec)(value, unchecked)),
    decode: (bytes) => Effect.orDie(Schema.decodeUnknownEffect(codec)(bytes, unchecked)) as Effect.Effect<A>
  }
}

const results = new Map(JobKind.literals.map((kind) => [kind, Schema.Result(jobs[kind].answer, JobError)]))

export const requestOf = <Kind extends JobKind>(kind: Kind): Binary<Request<Kind>> => binary(jobs[kind].request)

export const resultOf = <Kind extends JobKind>(kind: Kind): Binary<Result.Result<Answer<Kind>, JobError>> =>
  binary(results.get(kind)!)
