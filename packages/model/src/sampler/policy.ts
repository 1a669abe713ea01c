/** `Policy` on the device. One fiber plays rounds for whichever sequences are waiting for a token, an adapter at a time. */
import { type Arena, type Drawn, Replay } from "@effect-grpo/compute/internal"
import {
  type ComputeError,
  InputError,
  type Policy,
  type Sample,
  type SampleKey,
  type SampleOptions,
  type Sequence
} from "@effect-grpo/core"
import { Deferred, Effect, Exit, Latch, type Scope } from "effect"
import { checkSampling, checkTokens, type Network, notANumber } from "../Network.ts"
import { admit } from "./admission.ts"
import { PrefixCache } from "./PrefixCache.ts"
import { playRound, type Sampler, type SequenceState } from "./round.ts"

interface Request extends SampleOptions {
  readonly drawn: Array<Drawn>
  readonly result: Deferred.Deferred<Sample, ComputeError>
}

interface Served {
  readonly sequence: SequenceState
  readonly request: Request
  readonly next: Drawn
}

/** How long sequences wait for the memory of others that are between turns, while the device has nothing to do. */
const patience = "10 seconds"

export const makePolicy = Effect.fnUntraced(function* (
  network: Network
): Effect.fn.Return<Policy["Service"], never, Scope.Scope> {
  const { adapter, arithmetic, device, plan, activationCache } = network
  const cache = new PrefixCache(network)
  /** A new one takes its place after each update. */
  let present: Sampler = { network, cache, replay: new Replay(device) }
  const pinnedSamplers = new WeakMap<Network, Sampler>()
  const open = new Set<SequenceState>()
  const waiting = new Map<SequenceState, Request>()
  /** Opens when a sequence asks for a turn or gives up its memory. */
  const changed = Latch.makeUnsafe()
  let cachedVersion = adapter.version
  let cachedStep: string | undefined

  const forgetAll = (): void => open.forEach((sequence) => cache.release(sequence))

  const samplerFor = ({ step }: SampleKey): Sampler => {
    const own = network.pinned.get(step)
    if (own === undefined) return present
    if (!pinnedSamplers.has(own)) pinnedSamplers.set(own, { network: own, cache, replay: new Replay(device) })
    return pinnedSamplers.get(own)!
  }

  /** A sequence whose adapter has changed is computed again. */
  const followAdapters = (): void => {
    if (cachedVersion !== adapter.version) present = { ...present }
    cachedVersion = adapter.version
    for (const sequence of open) {
      const sampler = samplerFor(sequence.key)
      if (sequence.adapter !== sampler) cache.release(sequence)
      sequence.adapter = sampler
    }
  }

  const settle = (sequence: SequenceState, outcome: Exit.Exit<Sample, ComputeError>): void => {
    const request = waiting.get(sequence)
    waiting.delete(sequence)
    if (request) Deferred.doneUnsafe(request.result, outcome)
  }

  /** A round may draw for only the front of the queue, so going to the back lets the others have a turn. */
  const requeue = (sequence: SequenceState, request: Request): void => {
    waiting.delete(sequence)
    waiting.set(sequence, request)
  }

  const accept = (sequence: SequenceState, request: Request, next: Drawn): void => {
    const { drawn, maxTokens, stopTokens, until } = request
    if (!Number.isFinite(next.logprob)) return settle(sequence, Exit.fail(notANumber()))
    sequence.tokens.push(next.token)
    sequence.isPrompt = false
    drawn.push(next)
    let stopped: boolean
    try {
      stopped = until?.(next.token, next.logprob) === true || stopTokens.includes(next.token)
    } catch (defect) {
      return settle(sequence, Exit.die(defect))
    }
    if (!stopped && drawn.length < maxTokens) return requeue(sequence, request)
    const sample = { tokens: drawn.map(({ token }) => token), logprobs: drawn.map(({ logprob }) => logprob), stopped }
    settle(sequence, Exit.succeed(sample))
  }

  const round = async (arena: Arena): Promise<ReadonlyArray<Served> | undefined> => {
    followAdapters()
    const admitted = new Set(admit(cache, plan, [...open], (sequence) => waiting.has(sequence)))
    // The earliest step's adapter goes first, since training waits for that step.
    const [first] = [...admitted].sort((a, b) => a.key.step - b.key.step)
    if (first === undefined) return undefined
    const sampler = first.adapter
    const requests = new Map(waiting.entries().filter(([sequence]) => sequence.adapter === sampler))
    const queue = [...requests.keys()]
    if (sampler === present) {
      // A step that made no update leaves its activation cache behind, in the way of the next.
      const step = `${first.key.seed} ${first.key.step}`
      if (step !== cachedStep && cache.isEmpty) activationCache.clear()
      cachedStep = step
    }
    // Neighbours in a batch read the keys that they share together.
    const sequences = queue
      .filter((one) => admitted.has(one))
      .sort((a, b) => a.bank - b.bank || a.key.group - b.key.group)
    const drawn = await playRound(sampler, arena, sequences, requests)
    return [...drawn].map(([sequence, next]) => ({ sequence, request: requests.get(sequence)!, next }))
  }

  /** Whoever holds the memory may be waiting for this very turn, so the wait has an end. */
  const waitForMemory = Effect.timeoutOrElse(changed.await, {
    duration: patience,
    orElse: () =>
      Effect.sync(() => {
        const holders = [...open].filter(({ path }) => path.length > 0)
        const idle = holders.filter((sequence) => !waiting.has(sequence))
        for (const sequence of idle.length > 0 ? idle : holders) cache.release(sequence)
      })
  })

  const serve = Effect.gen(function* () {
    if (waiting.size === 0) yield* changed.await
    changed.closeUnsafe()
    if (waiting.size === 0) return
    const outcome = yield* Effect.exit(device.run(round, arithmetic.precision))
    if (Exit.isSuccess(outcome)) {
      if (outcome.value === undefined) return yield* waitForMemory
      for (const { next, request, sequence } of outcome.value) {
        if (waiting.get(sequence) === request) accept(sequence, request, next)
      }
    } else {
      // The round may have claimed slots that it never filled.
      forgetAll()
      yield* Effect.ignore(device.run(() => activationCache.clear()))
      for (const sequence of Array.from(waiting.keys())) settle(sequence, Exit.failCause(outcome.cause))
    }
  })

  yield* Effect.addFinalizer(() => Effect.sync(() => cache[Symbol.dispose]()))
  yield* Effect.forkScoped(Effect.forever(serve))

  /** The caller of a turn that fails or is interrupted never learns its tokens, so the sequence must not keep them. */
  const abandon = (sequence: SequenceState, length: number): void => {
    waiting.delete(sequence)
    sequence.tokens.length = length
    cache.release(sequence)
    changed.openUnsafe()
  }

  const checkIdle = (sequence: SequenceState): Effect.Effect<void, InputError> =>
    open.has(sequence) && !waiting.has(sequence)
      ? Effect.void
      : Effect.fail(
          new InputError({
            message: "The sequence is closed, or in the middle of a turn.",
            remedy: "Append and sample one after the other, within the sequence's scope."
          })
        )

  const sample = Effect.fnUntraced(function* (
    sequence: SequenceState,
    options: SampleOptions
  ): Effect.fn.Return<Sample, ComputeError | InputError> {
    yield* checkSampling(options.temperature === 0 ? { ...options, temperature: 1 } : options)
    yield* checkIdle(sequence)
    const { length } = sequence.tokens
    if (length === 0) {
      return yield* new InputError({
        message: "An empty sequence cannot be sampled.",
        remedy: "Append a prompt first."
      })
    }
    const maxTokens = Math.min(options.maxTokens, plan.contextLength - length)
    if (!(maxTokens >= 1)) return { tokens: [], logprobs: [], stopped: false }
    const result = Deferred.makeUnsafe<Sample, ComputeError>()
    return yield* Effect.acquireUseRelease(
      Effect.sync(() => waiting.set(sequence, { ...options, maxTokens, drawn: [], result })),
      () => Effect.andThen(changed.open, Deferred.await(result)),
      (_, exit) => (Exit.isSuccess(exit) ? Effect.void : Effect.sync(() => abandon(sequence, length)))
    )
  })

  const close = (sequence: SequenceState): void => {
    settle(sequence, Exit.interrupt())
    open.delete(sequence)
    cache.release(sequence)
    changed.openUnsafe()
  }

  const expose = (sequence: SequenceState): Sequence => ({
    append: Effect.fnUntraced(function* (tokens) {
      yield* checkIdle(sequence)
      yield* checkTokens(network, tokens, sequence.tokens.length)
      for (const token of tokens) sequence.tokens.push(token)
    }),
    sample: (options) => sample(sequence, options)
  })

  return {
    contextLength: plan.contextLength,
    open: (key) =>
      Effect.acquireRelease(
        Effect.sync(() => {
          const sequence: SequenceState = {
            key,
            tokens: [],
            isPrompt: true,
            bank: 0,
            adapter: present,
            path: [],
            slots: [],
            tip: undefined,
            anchors: []
          }
          open.add(sequence)
          return sequence
        }),
        (sequence) => Effect.sync(() => close(sequence))
      ).pipe(Effect.map(expose))
  }
})
