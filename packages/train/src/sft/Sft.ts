/** Supervised fine-tuning: the mean negative log-probability of the target tokens. */
import {
  Chat,
  ChatError,
  type ModelFormatError,
  ContextOverflow,
  InputError,
  Learner,
  type LearnerError,
  type Message,
  type RunStore,
  type RunStoreError,
  type StepResult,
  type TokenRow,
  type ToolSpec
} from "@effect-grpo/core"
import { digest, FormerEncoding, sftSettings } from "@effect-grpo/core/internal"
import { Array, Effect, Number, Order, Schema, Stream } from "effect"
import { watchForCollapse } from "../run/collapse.ts"
import { modelDigests } from "../run/digests.ts"
import { type Step, trainingLoop } from "../run/loop.ts"
import { shuffledEpochs } from "../data/order.ts"
import { defaultEpochs, resolve } from "../run/settings.ts"
import { applyGradient, timed } from "../run/update.ts"

/** Tokens with their mask, or a conversation whose assistant turns are the targets. */
export type Row = (
  | TokenRow
  | { readonly messages: ReadonlyArray<Message>; readonly tools?: ReadonlyArray<ToolSpec> }
) & {
  /** Names the row in errors. */
  readonly source?: string
}

const Settings = Schema.Struct({ ...sftSettings })
/** The optimiser's settings as for GRPO, the seed and `batchSize`. `docs/training.md` describes each. */
export type Settings = typeof Settings.Encoded

const State = Schema.Struct({ numTokens: Schema.Int })

/** Checks settings at once, before a model is loaded for `run`. */
export const validate = (settings: Settings): Effect.Effect<void, InputError> =>
  Effect.asVoid(resolve(Settings, settings))

/** A row with `renderedBy` comes from the tokenizer; the others hold whatever ids the caller gave. */
type SourcedRow = TokenRow & {
  readonly source: string
  readonly renderedBy?: Chat["Service"]
  readonly render?: Effect.Effect<TokenRow, ChatError>
}

const tokenize = Effect.fnUntraced(function* (row: Row, index: number): Effect.fn.Return<SourcedRow, ChatError, Chat> {
  const source = row.source ?? `Row ${index + 1}`
  if ("tokens" in row) return { tokens: row.tokens, mask: row.mask, source }
  // Templates refuse an empty conversation, which an episode that failed at set-up leaves behind.
  if (!row.messages.some((message) => message.role === "assistant")) return { tokens: [], mask: [], source }
  const chat = yield* Chat
  const render = Effect.suspend(() => chat.demonstration(row.messages, row.tools ?? []))
  const rendered = yield* render.pipe(
    Effect.mapError(
      ({ message, reason, remedy }) => new ChatError({ reason, remedy, message: `${source}: ${message}` })
    )
  )
  return { ...rendered, source, renderedBy: chat, render }
})

const rowDigest = (rows: ReadonlyArray<TokenRow>): string =>
  digest(rows, ({ mask, tokens }) => JSON.stringify([tokens, mask]))

const formerDigest = (rows: ReadonlyArray<SourcedRow>): Effect.Effect<string> =>
  Effect.forEach(rows, (row) => Effect.orElseSucceed(row.render ?? Effect.succeed(row), () => row)).pipe(
    Effect.provideService(FormerEncoding, true),
    Effect.map(rowDigest)
  )

const rowTooLong = ({ source, tokens }: SourcedRow, limit: number): ContextOverflow =>
  new ContextOverflow({
    tokens: tokens.length,
    limit,
    message: `${source}: ${tokens.length} tokens do not fit the model's context of ${limit}.`,
    remedy: "Shorten the row, or leave it out."
  })

/** An id beyond the vocabulary would end the run at some late step. If there is one, the highest id is one too. */
const checkIds = Effect.fnUntraced(function* (rows: Array.NonEmptyReadonlyArray<SourcedRow>) {
  const highest = ({ tokens }: SourcedRow): number => tokens.reduce((a, b) => Math.max(a, b), 0)
  const { source, tokens } = Array.max(rows, Order.mapInput(Order.Number, highest))
  yield* Effect.catchTag((yield* Learner).score(tokens), "InputError", ({ message, remedy }) =>
    Effect.fail(new InputError({ remedy, message: `${source}: ${message}` }))
  )
})

/** Only conversations need `Chat`, so rows of tokens can train a model that has no tokenizer or template. */
type ChatFor<A extends Row> = A extends TokenRow ? never : Chat

/** Trains on the rows that have a target, shuffled anew for each epoch, and returns every step's metrics. */
export const run = Effect.fn("Sft.run")(function* <A extends Row, E = never, R = never>(
  rows: Iterable<A> | Stream.Stream<A, E, R>,
  settings: Settings = {}
): Effect.fn.Return<
  ReadonlyArray<StepResult>,
  E | ChatError | ModelFormatError | LearnerError | RunStoreError,
  R | ChatFor<A> | Learner | RunStore
> {
  const resolved = yield* resolve(Settings, settings)
  const { batchSize } = resolved
  const learner = yield* Learner

  const given: Stream.Stream<Row, E, R> = Symbol.iterator in rows ? Stream.fromIterable(rows) : rows
  const tokenized = Stream.mapEffect(given, tokenize) as Stream.Stream<SourcedRow, E | ChatError, R | ChatFor<A>>
  const all = yield* Stream.runCollect(tokenized)
  const usable = all.filter((row) => row.mask.includes(1))
  if (Array.isArrayEmpty(usable)) {
    return yield* new InputError({
      message: all.length === 0 ? "There are no rows to train on." : "No row has anything to train on.",
      remedy: "Give rows with an assistant message, or with a 1 in their mask."
    })
  }
  const tooLong = usable.find(({ tokens }) => tokens.length > learner.info.contextLength)
  if (tooLong) return yield* rowTooLong(tooLong, learner.info.contextLength)
  const unchecked = usable.filter((row) => !row.renderedBy)
  if (Array.isArrayNonEmpty(unchecked)) yield* checkIds(unchecked)
  if (usable.length < all.length) {
    yield* Effect.logWarning(`Left out ${all.length - usable.length} of ${all.length} rows, which have no target.`)
  }

  const rowsAt = shuffledEpochs(usable, resolved.seed)
  const stepsPerEpoch = Math.ceil(usable.length / batchSize)
  const own = { ...resolved, maxSteps: resolved.maxSteps ?? defaultEpochs * stepsPerEpoch }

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
    return yield* applyGradient({ ...gradient, normaliser: gradient.tokens }, number, own).pipe(
      Effect.flatMap((update) => record({ update, metrics, trajectories: [], state: { numTokens } })),
      atomically
    )
  })

  const chat = usable.find((row) => row.renderedBy)?.renderedBy?.description
  const data = rowDigest(usable)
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
    formerData: formerDigest(usable),
    state: State,
    initial: { numTokens: 0 },
    step
  })
  return yield* Stream.runCollect(Stream.tap(steps, watchForCollapse("loss", own)))
})
