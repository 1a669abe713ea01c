/** Supervised fine-tuning: the mean negative log-probability of the target tokens. */
import {
  type Chat,
  type ChatError,
  InputError,
  Learner,
  type LearnerError,
  type ModelFormatError,
  RunStore,
  type RunStoreError,
  type StepResult,
  type TokenRow,
  Trainer
} from "@effect-grpo/core"
import { sftSettings } from "@effect-grpo/core/internal"
import { Context, Effect, Layer, Number, Schema, Stream } from "effect"
import { holdOut } from "../data/holdout.ts"
import { shuffledEpochs } from "../data/order.ts"
import { watchForCollapse } from "../run/collapse.ts"
import { streamWithDiagnostics, withDiagnostics } from "../run/diagnostics.ts"
import { modelDigests } from "../run/digests.ts"
import { type Step, trainingLoop } from "../run/loop.ts"
import { defaultEpochs, resolve } from "../run/settings.ts"
import { applyGradient, timed } from "../run/update.ts"
import { makeHeldOutLoss } from "./heldOutLoss.ts"
import type { Row } from "./rows.ts"
import { formerDigest, rowDigest, type Tokenized, tokenizeAll } from "./tokenize.ts"
import { usableRows } from "./usable.ts"

export type { Conversation, Row } from "./rows.ts"

const Settings = Schema.Struct({ ...sftSettings })
/** The optimiser's settings as for GRPO, and those of the rows. `docs/training.md` describes each. */
export type Settings = typeof Settings.Encoded

const State = Schema.Struct({ numTokens: Schema.Int })

const resolveFor = Effect.fnUntraced(function* (settings: Settings, hasHeldOut: boolean) {
  const resolved = yield* resolve(Settings, settings)
  if (!hasHeldOut || resolved.evalHoldout === null) return resolved
  return yield* new InputError({
    message: "There are two sets of held-out rows.",
    remedy: "Give either held-out rows (--eval-data) or evalHoldout (--eval-holdout)."
  })
})

/** Checks settings at once, before a model is loaded for `run`. `hasHeldOut` says whether that will get held-out rows. */
export const validate = (settings: Settings, hasHeldOut = false): Effect.Effect<void, InputError> =>
  Effect.asVoid(resolveFor(settings, hasHeldOut))

/** Only conversations need `Chat`, so rows of tokens can train a model that has no tokenizer or template. */
type ChatFor<A extends Row> = A extends TokenRow ? never : Chat

/** All that comes before the first step. */
const prepare = Effect.fnUntraced(function* <A extends Row, E, R>(
  rows: Iterable<A> | Stream.Stream<A, E, R>,
  settings: Settings,
  heldOut: Iterable<A> | Stream.Stream<A, E, R> | undefined
) {
  const resolved = yield* resolveFor(settings, heldOut !== undefined)
  const { batchSize, evalHoldout, longRows, seed } = resolved
  const learner = yield* Learner

  const tokenize = (given: typeof rows, noun: "rows" | "held-out rows") =>
    tokenizeAll<E, R>(Symbol.iterator in given ? Stream.fromIterable(given) : given, noun) as Effect.Effect<
      ReadonlyArray<Tokenized>,
      E | ChatError,
      R | ChatFor<A>
    >
  const all = yield* tokenize(rows, "rows")
  const given = yield* usableRows(all, "rows", longRows)
  const apart = heldOut ? yield* usableRows(yield* tokenize(heldOut, "held-out rows"), "held-out rows", longRows) : []
  const { heldOut: aside, training: usable } =
    evalHoldout === null ? { training: given, heldOut: apart } : yield* holdOut(given, "rows", evalHoldout, seed)

  // Not an error, since a config may be shared with `train`.
  if (aside.length === 0 && resolved.evalSteps !== null)
    yield* Effect.logWarning("evalSteps has no effect, since no rows are held out (--eval-data or --eval-holdout).")

  const rowsAt = shuffledEpochs(usable, seed)
  const stepsPerEpoch = Math.ceil(usable.length / batchSize)
  const own = { ...resolved, maxSteps: resolved.maxSteps ?? defaultEpochs * stepsPerEpoch }
  const heldOutLoss = makeHeldOutLoss(aside, own)

  const step = Effect.fnUntraced(function* ({ atomically, number, record, state }: Step<typeof State.Type>) {
    // As in transformers, an epoch's last batch may be short, so no batch holds a row twice.
    const epoch = Math.floor((number - 1) / stepsPerEpoch)
    const offset = ((number - 1) % stepsPerEpoch) * batchSize
    const batch = yield* rowsAt(epoch * usable.length + offset, Math.min(batchSize, usable.length - offset))
    const [seconds, gradient] = yield* timed(learner.gradient({ _tag: "Sft", rows: batch }))
    const numTokens = state.numTokens + Number.sumAll(batch.map((row) => row.tokens.length))
    const metrics = {
      epoch: number / stepsPerEpoch,
      num_tokens: numTokens,
      "tokens/trained": gradient.tokens,
      "time/gradient": seconds
    }
    const commit = Effect.gen(function* () {
      const update = yield* applyGradient({ ...gradient, normaliser: gradient.tokens }, number, own)
      const measured = yield* heldOutLoss.after(number)
      return yield* record({ update, metrics: { ...metrics, ...measured }, trajectories: [], state: { numTokens } })
    })
    return yield* atomically(commit)
  })

  const chat = usable.find((row) => row.renderedBy)?.renderedBy?.description
  const data = rowDigest(aside.length > 0 ? [...usable, null, ...aside] : usable)
  const record = {
    ...learner.info,
    method: "sft",
    settings: own,
    chat,
    data,
    digests: yield* modelDigests(learner)
  } as const
  const steps = trainingLoop({
    run: record,
    formerData: aside.length > 0 || longRows !== "error" ? undefined : formerDigest(all),
    state: State,
    initial: { numTokens: 0 },
    step,
    evaluate: (steps) => Effect.as(heldOutLoss.begin(steps), [])
  })
  return { record, steps: streamWithDiagnostics(Stream.tap(steps, watchForCollapse("loss", own))) }
}, withDiagnostics)

/**
 * Trains on the rows that have a target, shuffled anew for each epoch, and returns every step's metrics. The loss on
 * `heldOut` is measured before, after, and every `evalSteps`.
 */
export const run = Effect.fn("Sft.run")(function* <A extends Row, E = never, R = never>(
  rows: Iterable<A> | Stream.Stream<A, E, R>,
  settings: Settings = {},
  heldOut?: Iterable<A> | Stream.Stream<A, E, R>
): Effect.fn.Return<
  ReadonlyArray<StepResult>,
  E | ChatError | ModelFormatError | LearnerError | RunStoreError,
  R | ChatFor<A> | Learner | RunStore
> {
  return yield* Stream.runCollect((yield* prepare(rows, settings, heldOut)).steps)
})

/** The same as a `Trainer`, which a report or a tracker can wrap. The rows are read when the Layer is built. */
export const layer = <A extends Row, E = never, R = never>(
  rows: Iterable<A> | Stream.Stream<A, E, R>,
  settings: Settings = {},
  heldOut?: Iterable<A> | Stream.Stream<A, E, R>
): Layer.Layer<Trainer, E | ChatError | LearnerError, R | ChatFor<A> | Learner | RunStore> =>
  Layer.effect(
    Trainer,
    Effect.gen(function* () {
      const { record, steps } = yield* prepare(rows, settings, heldOut)
      const services = Context.pick(Learner, RunStore)(yield* Effect.context<Learner | RunStore>())
      return { run: Effect.succeed(record), steps: Stream.provideContext(steps, services) }
    })
  )
