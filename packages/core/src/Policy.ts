import { Context, type Effect, type Scope } from "effect"
import type { ComputeError, ContextOverflow, InputError } from "./errors.ts"
import type { Sampling } from "./schema/settings.ts"

/** Names a sequence's random numbers. With the token's position it fixes every draw, whatever else is running. */
export interface SampleKey {
  readonly seed: number
  /** Training counts from 1. An evaluation is step 0, and nothing of it is kept for the learner. */
  readonly step: number
  readonly group: number
  readonly episode: number
}

/** How one turn is drawn, and where it ends. A temperature of 0 takes the likeliest token. */
export interface SampleOptions extends Sampling {
  readonly maxTokens: number
  readonly stopTokens: ReadonlyArray<number>
  /** 32 bits that give the turn other random numbers, for several turns that have one key and one position. */
  readonly salt?: number | undefined
  /** Is told of each token as it is drawn. If it gives true, the turn ends there. */
  readonly until?: ((token: number, logprob: number) => boolean) | undefined
}

/** One turn's tokens. */
export interface Sample {
  /** Includes the stop token, if one was drawn. */
  readonly tokens: ReadonlyArray<number>
  /** log softmax(logits / temperature) of each token, before any truncation; at a temperature of 0, as at 1. */
  readonly logprobs: ReadonlyArray<number>
  /** False when `maxTokens` or the end of the context cut the turn short. */
  readonly stopped: boolean
}

/** Tokens that only grow. It takes one call at a time. */
export interface Sequence {
  readonly append: (tokens: ReadonlyArray<number>) => Effect.Effect<void, ContextOverflow | InputError>
  /** Draws tokens, and appends them to the sequence. */
  readonly sample: (options: SampleOptions) => Effect.Effect<Sample, ComputeError | InputError>
}

/** The model as a sampler. Sequences that are waiting at the same time run as one batch. */
export class Policy extends Context.Service<
  Policy,
  {
    /** The most tokens that a sequence can hold. */
    readonly contextLength: number
    readonly open: (key: SampleKey) => Effect.Effect<Sequence, never, Scope.Scope>
  }
>()("effect-grpo/Policy") {}
