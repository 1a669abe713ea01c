/** `Policy` on the device. One fiber plays rounds for whichever sequences are waiting for a token. */
import type { Drawn } from "@effect-grpo/compute/internal"
import {
  ComputeError,
  InputError,
  type Policy,
  type Sample,
  type SampleOptions,
  type Sequence
} from "@effect-grpo/core"
import { Deferred, Effect, Exit, Latch, type Scope } from "effect"
import { checkTemperature, checkTokens, type Network } from "../Network.ts"
import { PrefixCache } from "./PrefixCache.ts"
import { playRound, type SequenceState } from "./round.ts"

interface Request extends SampleOptions {
  readonly drawn: Array<Drawn>
  readonly result: Deferred.Deferred<Sample, ComputeError>
}

const notANumber = new ComputeError({
  reason: "Internal",
  message: "The model's output is not a number.",
  remedy: "If training diverged, lower the learning rate; otherwise check the weights and the adapter."
})

export const makePolicy = Effect.fnUntraced(function* (
  network: Network
): Effect.fn.Return<Policy["Service"], never, Scope.Scope> {
  const { adapter, decoder, device } = network
  const cache = new PrefixCache(device)
  const open = new Set<SequenceState>()
  const waiting = new Map<SequenceState, Request>()
  const someoneWaits = Latch.makeUnsafe()
  let cachedVersion = adapter.version

  const forgetAll = (): void => open.forEach(({ path }) => cache.release(path))

  const settle = (sequence: SequenceState, outcome: Exit.Exit<Sample, ComputeError>): void => {
    const request = waiting.get(sequence)
    waiting.delete(sequence)
    if (request) Deferred.doneUnsafe(request.result, outcome)
  }

  const accept = (sequence: SequenceState, { drawn, maxTokens, stopTokens }: Request, next: Drawn): void => {
    if (!Number.isFinite(next.logprob)) return settle(sequence, Exit.fail(notANumber))
    sequence.tokens.push(next.token)
    drawn.push(next)
    const stopped = stopTokens.includes(next.token)
    if (!stopped && drawn.length < maxTokens) return
    const sample = { tokens: drawn.map(({ token }) => token), logprobs: drawn.map(({ logprob }) => logprob), stopped }
    settle(sequence, Exit.succeed(sample))
  }

  const round = device.run(async (arena) => {
    if (cachedVersion !== adapter.version) forgetAll()
    cachedVersion = adapter.version
    const requests = new Map(waiting)
    const temperature = requests.values().next().value?.temperature
    if (temperature === undefined) return []
    const sequences = [...requests.keys()].filter((sequence) => requests.get(sequence)!.temperature === temperature)
    const drawn = await playRound(network, cache, arena, sequences, temperature)
    return [...drawn].map(([sequence, next]) => ({ sequence, request: requests.get(sequence)!, next }))
  })

  const serve = Effect.gen(function* () {
    yield* someoneWaits.await
    const outcome = yield* Effect.exit(round)
    if (Exit.isSuccess(outcome)) {
      for (const { next, request, sequence } of outcome.value) {
        if (waiting.get(sequence) === request) accept(sequence, request, next)
      }
    } else {
      // The round may have claimed slots that it never filled.
      forgetAll()
      for (const sequence of Array.from(waiting.keys())) settle(sequence, Exit.failCause(outcome.cause))
    }
    if (waiting.size === 0) someoneWaits.closeUnsafe()
  })

  yield* Effect.addFinalizer(() => Effect.sync(() => cache.dispose()))
  yield* Effect.forkScoped(Effect.forever(serve))

  const sample = Effect.fnUntraced(function* (
    sequence: SequenceState,
    options: SampleOptions
  ): Effect.fn.Return<Sample, ComputeError | InputError> {
    yield* checkTemperature(options.temperature)
    if (sequence.tokens.length === 0 || waiting.has(sequence) || !open.has(sequence)) {
      return yield* new InputError({
        message: "A sequence that is empty, closed or already sampling cannot be sampled.",
        remedy: "Append a prompt first, and sample one turn at a time within the sequence's scope."
      })
    }
    const maxTokens = Math.min(options.maxTokens, decoder.contextLength - sequence.tokens.length)
    if (!(maxTokens >= 1)) return { tokens: [], logprobs: [], stopped: false }
    const result = Deferred.makeUnsafe<Sample, ComputeError>()
    return yield* Effect.acquireUseRelease(
      Effect.sync(() => waiting.set(sequence, { ...options, maxTokens, drawn: [], result })),
      () => Effect.andThen(someoneWaits.open, Deferred.await(result)),
      () => Effect.sync(() => waiting.delete(sequence))
    )
  })

  const close = (sequence: SequenceState): void => {
    settle(sequence, Exit.interrupt())
    open.delete(sequence)
    cache.release(sequence.path)
  }

  const expose = (sequence: SequenceState): Sequence => ({
    append: Effect.fnUntraced(function* (tokens) {
      yield* checkTokens(decoder, tokens, sequence.tokens.length)
      for (const token of tokens) sequence.tokens.push(token)
    }),
    sample: (options) => sample(sequence, options)
  })

  return {
    contextLength: decoder.contextLength,
    open: (key) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          const sequence: SequenceState = { key, tokens: [], path: [] }
          open.add(sequence)
          return sequence
        }),
        (sequence) => Effect.sync(() => close(sequence))
      ).pipe(Effect.map(expose))
  }
})
