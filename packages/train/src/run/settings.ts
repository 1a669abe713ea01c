/** The settings that GRPO, SFT and evaluation share. Names and defaults are TRL's unless a comment says otherwise. */
import { JsonCodec } from "@effect-grpo/core/internal"
import { InputError, type PlaySettings } from "@effect-grpo/core"
import { Effect, Schema, Struct } from "effect"
import { describeIssue } from "../data/issue.ts"

export const withDefault = <S extends Schema.Top>(schema: S, value: S["Encoded"]): Schema.withDecodingDefault<S> =>
  Schema.withDecodingDefault<S>(Effect.succeed(value))(schema)

export const atLeast = (minimum: number): Schema.Int => Schema.Int.check(Schema.isGreaterThanOrEqualTo(minimum))

export const Positive = Schema.Finite.check(Schema.isGreaterThan(0))
export const NonNegative = Schema.Finite.check(Schema.isGreaterThanOrEqualTo(0))
const Decay = NonNegative.check(Schema.isLessThan(1))

export const seed = withDefault(atLeast(0).check(Schema.isLessThan(2 ** 32)), 42)

const OnReply = Schema.Union([
  Schema.Struct({ action: Schema.Literal("end") }),
  Schema.Struct({
    action: Schema.Literal("nudge"),
    message: withDefault(
      Schema.NonEmptyString,
      "A reply does not finish the task. Call a tool to go on, or to hand in your work if it is done."
    ),
    limit: withDefault(atLeast(1), 2)
  }),
  Schema.Struct({
    action: Schema.Literal("call"),
    tool: Schema.NonEmptyString,
    arguments: withDefault(Schema.Union([JsonCodec.ObjectValue, Schema.Record(Schema.String, Schema.Json)]), {})
  })
]).annotate({ expected: 'an object whose action is "end", "nudge" or "call"' })

export const playFields = {
  seed,
  temperature: withDefault(Positive, 1),
  /** The most tokens after the prompt, sampled and tool tokens together. TRL's 512 is too few for tool results. */
  maxCompletionLength: withDefault(atLeast(1), 4096),
  /** The most characters of one result that the model sees. */
  maxToolResultLength: withDefault(atLeast(1), 16_000),
  /** Rounds of calls; null for no limit. */
  maxToolCallingIterations: withDefault(Schema.NullOr(atLeast(0)), null),
  /** Ours. */
  onReply: withDefault(OnReply, { action: "end" })
}

export const playSettingsOf = (settings: PlaySettings): PlaySettings => Struct.pick(settings, Struct.keys(playFields))

/** Ours: the least outcome that counts as a pass. */
export const passThreshold = withDefault(Schema.Finite, 1)

export const optimizerFields = {
  /** By default, three epochs. */
  maxSteps: Schema.optional(atLeast(0)),
  /** The highest rate. TRL's 1e-6 is meant for full fine-tuning. */
  learningRate: withDefault(NonNegative, 1e-5),
  lrSchedulerType: withDefault(Schema.Literals(["linear", "cosine", "constant", "constant_with_warmup"]), "linear"),
  /** A count or, below 1, a share of `maxSteps`. */
  warmupSteps: withDefault(NonNegative, 0),
  /** 0 for no limit. */
  maxGradNorm: withDefault(NonNegative, 1),
  weightDecay: withDefault(NonNegative, 0),
  adamBeta1: withDefault(Decay, 0.9),
  adamBeta2: withDefault(Decay, 0.999),
  adamEpsilon: withDefault(Positive, 1e-8),
  saveSteps: withDefault(atLeast(1), 500),
  /** How many checkpoints are kept. TRL keeps all. */
  saveTotalLimit: withDefault(atLeast(1), 3)
}

/** These change no update, so a resumed run may change them. */
export const incidentalSettings = ["saveSteps", "saveTotalLimit", "evalSteps", "maxFailedSteps", "prefetchSessions"]

export const defaultEpochs = 3

export type OptimizerSettings = Schema.Struct.Type<typeof optimizerFields> & { readonly maxSteps: number }

/** Fills in the defaults. A name that is not a setting is refused, since ignoring it would change the run silently. */
export const resolve = <S extends Schema.Decoder<unknown> & { readonly fields: Schema.Struct.Fields }>(
  schema: S,
  settings: unknown
): Effect.Effect<S["Type"], InputError> =>
  Schema.decodeUnknownEffect(schema)(settings, { onExcessProperty: "error" }).pipe(
    Effect.mapError((error) => {
      const issue = describeIssue(error)
      return new InputError({
        message: `Invalid setting ${issue}.`,
        remedy: /^[^.]*: no such name$/.test(issue)
          ? `Use one of: ${Object.keys(schema.fields).join(", ")}.`
          : "Correct the setting."
      })
    })
  )
