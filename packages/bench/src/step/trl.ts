/** One step of TRL's, and the settings that it runs with. */
import type { DeviceInfo } from "@effect-grpo/core"
import { type Effect, Option, Schema } from "effect"
import { type ChildFailed, inPython } from "../children.ts"
import { loraRank } from "../shapes.ts"
import type { Script, StepJob } from "./workloads.ts"

export interface Settings {
  readonly dtype: "f32" | "bf16"
  readonly checkpointing: boolean
  readonly microBatch: number
}

/** What a card's user has: TRL's default precision and checkpointing, and one long episode at a time. */
export const cardSettings: Settings = { dtype: "bf16", checkpointing: true, microBatch: 1 }

const TrlStep = Schema.Struct({
  versions: Schema.String,
  seconds: Schema.Finite,
  play: Schema.Finite,
  gradient: Schema.Finite,
  update: Schema.Finite,
  /** RSS before the model is loaded. */
  startBytes: Schema.Finite,
  peakBytes: Schema.Finite
})
export type TrlStep = typeof TrlStep.Type

/** With `further` steps, `seconds` is the mean of all that are timed, and the parts are the last one's. */
export const timeTrl = (
  device: DeviceInfo,
  job: StepJob & { readonly further?: ReadonlyArray<Script> },
  settings: Settings
): Effect.Effect<TrlStep, ChildFailed> =>
  inPython("trl_step.py", device, { ...job, ...settings, rank: loraRank }, TrlStep)

/** As `--peer-settings` takes them. */
export const formatSettings = ({ checkpointing, dtype, microBatch }: Settings): string =>
  `${dtype},${checkpointing ? "" : "no-"}checkpointing,${microBatch}`

export const parseSettings = (text: string): Option.Option<Settings> =>
  Option.map(Option.fromNullOr(/^(f32|bf16),(no-)?checkpointing,([1248])$/.exec(text)), ([, dtype, off, size]) => ({
    dtype: dtype as Settings["dtype"],
    checkpointing: off === undefined,
    microBatch: Number(size)
  }))
