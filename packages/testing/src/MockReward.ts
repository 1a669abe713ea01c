/** A `Reward` read from a table. */
import { Reward } from "@effect-grpo/core"
import { Context, Layer } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** The table. */
export interface Options<E = never> extends Script<Reward["Service"], E> {
  /** The reward of each task, by its index. A task that is not listed gets its outcome. */
  readonly byTask?: Readonly<Record<number, number>>
  /** Added for each of the model's calls. */
  readonly perCall?: number
}

/** By default, the outcome. */
export const layer = <E = never>({ byTask = {}, perCall = 0, ...script }: Options<E> = {}): Layer.Layer<
  Reward | Calls,
  E
> =>
  scripted("Reward", script, (observe) => Reward.useSync((table) => Context.make(Reward, observe(table)))).pipe(
    Layer.provide(Reward.layer(({ calls, outcome, task }) => (byTask[task.index] ?? outcome) + perCall * calls.length))
  )
