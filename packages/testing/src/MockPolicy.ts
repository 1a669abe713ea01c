/** A `Policy` that says what a script tells it to, in `MockChat`'s tokens. */
import { ContextOverflow, Policy, type SampleKey, type SampleOptions, type Sequence } from "@effect-grpo/core"
import { Context, Effect, type Layer } from "effect"
import * as MockChat from "./MockChat.ts"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** Where a sequence stands when a turn is wanted. */
export interface Cue {
  readonly key: SampleKey
  /** How many turns the sequence has sampled before this one. */
  readonly turn: number
  /** The whole sequence so far, as text. */
  readonly context: string
}

/** What the policy says. */
export interface Options<E = never> extends Script<Policy["Service"] & Sequence, E> {
  /**
   * Each turn's text, without its end token; a list repeats its last entry. By default, even episodes give
   * `MockEnvironment` the right answer and odd ones a wrong one.
   */
  readonly turns?: ReadonlyArray<string> | ((cue: Cue) => string)
  readonly contextLength?: number
}

/** What the mock has been asked. */
export class History extends Context.Service<
  History,
  {
    readonly samples: Array<Cue & SampleOptions>
    /** The sequences that are open now. */
    readonly open: Set<SampleKey>
  }
>()("effect-grpo/testing/MockPolicy/History") {}

/** A made-up log-probability, which `MockLearner` shares. */
export const logprob = (token: number, temperature = 1): number => -(1 + (token % 16)) / 16 / temperature

const alternate = ({ key }: Cue): string => MockChat.call("answer", { value: key.episode % 2 === 0 ? "yes" : "no" })

/** It records `Policy.open`, `Policy.append` and `Policy.sample`. */
export const layer = <E = never>({ contextLength = 8192, turns = alternate, ...script }: Options<E> = {}): Layer.Layer<
  Policy | History | Calls,
  E
> =>
  scripted("Policy", script, (observe) => {
    const calls = History.of({ samples: [], open: new Set() })
    const say = (cue: Cue): string =>
      typeof turns === "function" ? turns(cue) : (turns[cue.turn] ?? turns.at(-1) ?? "")

    const open = Effect.fnUntraced(function* (key: SampleKey) {
      yield* Effect.acquireRelease(
        Effect.sync(() => calls.open.add(key)),
        () => Effect.sync(() => calls.open.delete(key))
      )
      let sequence: ReadonlyArray<number> = []
      let turn = 0

      const append = Effect.fnUntraced(function* (tokens: ReadonlyArray<number>) {
        const length = sequence.length + tokens.length
        if (length > contextLength) {
          return yield* new ContextOverflow({
            tokens: length,
            limit: contextLength,
            message: `${length} tokens do not fit the mock's context of ${contextLength}.`,
            remedy: "Raise its contextLength."
          })
        }
        sequence = sequence.concat(tokens)
      })

      const sample = (options: SampleOptions) =>
        Effect.sync(() => {
          const cue = { key, turn: turn++, context: MockChat.decode(sequence) }
          calls.samples.push({ ...cue, ...options })
          const whole = [...MockChat.encode(say(cue)), ...options.stopTokens.slice(0, 1)]
          const fitting = whole.slice(0, Math.min(options.maxTokens, contextLength - sequence.length))
          const logprobOf = (token: number): number => logprob(token, options.temperature || 1)
          const last = fitting.findIndex((token) => options.until?.(token, logprobOf(token)))
          const tokens = last < 0 ? fitting : fitting.slice(0, last + 1)
          sequence = sequence.concat(tokens)
          return { tokens, logprobs: tokens.map(logprobOf), stopped: last >= 0 || tokens.length === whole.length }
        })

      return observe({ append, sample })
    })

    return Context.make(Policy, observe({ contextLength, open })).pipe(Context.add(History, calls))
  })
