/** A `Reward` read from a table. */
import { Reward } from "@effect-grpo/core"
import type { Layer } from "effect"

export interface Options {
  /** The reward of each task, by its index. A task that is not listed gets its outcome. */
  readonly byTask?: Readonly<Record<number, number>>
  /** Added for each of the model's calls. */
  readonly perCall?: number
}

export const layer = ({ byTask = {}, perCall = 0 }: Options = {}): Layer.Layer<Reward> =>
  Reward.layer(({ calls, outcome, task }) => (byTask[task.index] ?? outcome) + perCall * calls.length)
