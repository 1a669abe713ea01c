import { Context, type Effect, type Scope } from "effect"
import type { ModelFormatError, ComputeError, ContextOverflow, InputError, ModelFilesError } from "./errors.ts"
import type { DeviceInfo, Precision } from "./Gpu.ts"
import type { LossSettings, Sampling } from "./schema/settings.ts"
import type { GrpoRow, TokenRow } from "./schema/trajectories.ts"

/** What divides a centred reward: its group's deviation, the whole step's, or nothing. */
export type RewardScaling = "group" | "batch" | "none"

/** The per-token loss, over the masked tokens of `rows`. */
export type Objective =
  /** −ℓ, where ℓ is the token's log-probability. */
  | { readonly _tag: "Sft"; readonly rows: ReadonlyArray<TokenRow> }
  /** One of the GRPO family; by default `dapo`, without KL. The `Sampling` is that which drew the rows. */
  | ({
      readonly _tag: "Grpo"
      readonly rows: ReadonlyArray<GrpoRow>
      readonly loss?: LossSettings | undefined
      /** If no row has an advantage, none need go through the model just to be compared with the sampler's. */
      readonly unchecked?: boolean | undefined
    } & Sampling)

/** Sums over the trained tokens. Nothing is normalised, so that gradients can be added. */
export interface Gradient {
  readonly tokens: number
  readonly loss: number
  readonly entropy: number
  /** 0 unless `beta` is above 0. */
  readonly kl: number
  /** For each row, how many of its tokens had their ratio clipped from below and from above. */
  readonly clipped: ReadonlyArray<Readonly<Record<"low" | "high", number>>>
  /**
   * For each row, as long as the row: the learner's log-probability of each trained token, and 0 elsewhere. A row with
   * no advantage may have the sampler's.
   */
  readonly logprobs: ReadonlyArray<ReadonlyArray<number>>
  /** The values, which stay on the device. Only the learner that made them can read this. */
  readonly handle: unknown
}

/** One AdamW step on gradient / `normaliser`, clipped to a norm of `maxGradNorm` (0 for no limit). */
export interface Update {
  readonly normaliser: number
  readonly learningRate: number
  readonly maxGradNorm: number
  readonly beta1: number
  readonly beta2: number
  readonly epsilon: number
  readonly weightDecay: number
}

/** How frozen projections are packed as they load: GGUF's Q8_0, or bitsandbytes' NF4. */
export type Quantization = "q8" | "nf4"

/** The model, its adapter and its device. */
export interface LearnerInfo {
  readonly model: string
  readonly revision: string | null
  readonly lora: {
    readonly r: number
    readonly alpha: number
    readonly targets: ReadonlyArray<string>
    /** The folder of the adapter that the run starts from; null for a new adapter. */
    readonly from: string | null
  }
  /** The most tokens that a row can hold. */
  readonly contextLength: number
  readonly device: DeviceInfo
  /** `f32` where it is left out. */
  readonly precision?: Precision
  /** Left out where the weights are used as they are stored. */
  readonly quantize?: Quantization | undefined
}

/** Why rows could not be scored or differentiated. */
export type LearnerError = ComputeError | ContextOverflow | InputError

/** What it takes for learners in several processes to act as one. */
export interface Replication {
  /** A digest of the frozen weights, and of each file that shapes the model or its prompts, by name. */
  readonly fingerprint: Effect.Effect<Readonly<Record<string, string>>, ModelFormatError | ModelFilesError>
  /** Changes whenever the adapter or the reference does. */
  readonly version: Effect.Effect<number>
  /** A `state` without the optimiser's moments, which is enough to sample and to differentiate. */
  readonly state: Effect.Effect<ReadonlyMap<string, Uint8Array>, ComputeError>
  /** A gradient's values. Those of learners with the same model and LoRA settings can be added. */
  readonly exportGradient: (gradient: Gradient) => Effect.Effect<Float32Array, ComputeError | InputError>
  /** A `handle` for such values, or for zeros. */
  readonly importGradient: (
    values: Float32Array | undefined
  ) => Effect.Effect<Gradient["handle"], ComputeError | InputError, Scope.Scope>
}

/** An earlier adapter that the sampler holds. */
export interface PinnedAdapter {
  /** Its log-probability of each masked token, and 0 elsewhere. */
  readonly score: (row: TokenRow, sampling: Sampling) => Effect.Effect<ReadonlyArray<number>, LearnerError>
}

/** The model as something to train. It shares its weights with `Policy`. */
export class Learner extends Context.Service<
  Learner,
  {
    readonly info: LearnerInfo
    /** Advantages by group. A null reward is left out of the statistics, and gets 0. */
    readonly advantages: (
      rewards: ReadonlyArray<ReadonlyArray<number | null>>,
      scaling: RewardScaling
    ) => Effect.Effect<ReadonlyArray<ReadonlyArray<number>>, ComputeError | InputError>
    /** The log-probability of each token given those before it; the first is 0. */
    readonly score: (
      tokens: ReadonlyArray<number>,
      temperature?: number
    ) => Effect.Effect<ReadonlyArray<number>, LearnerError>
    readonly gradient: (objective: Objective) => Effect.Effect<Gradient, LearnerError, Scope.Scope>
    /**
     * Updates the adapter. `gradNorm` is that of the normalised gradient, before clipping. If it is not finite, neither
     * the adapter nor the optimiser changes.
     */
    readonly apply: (
      gradient: Gradient,
      update: Update
    ) => Effect.Effect<{ readonly gradNorm: number }, ComputeError | InputError>
    /** Forgets AdamW's moments and step count, as at the start of a run. */
    readonly resetOptimizer: Effect.Effect<void, ComputeError>
    /** Makes the present adapter the reference of the KL term, which until then is the base model. */
    readonly fixReference: Effect.Effect<void, ComputeError>
    /** The adapter's files, and others for the optimiser and the reference. */
    readonly state: Effect.Effect<ReadonlyMap<string, Uint8Array>, ComputeError>
    /** Returns to a `state` of a learner with the same model and LoRA settings. */
    readonly restore: (files: ReadonlyMap<string, Uint8Array>) => Effect.Effect<void, ModelFormatError | ComputeError>
    /** The adapter as peft saves one: file names and their contents. */
    readonly adapterFiles: Effect.Effect<ReadonlyMap<string, Uint8Array>, ComputeError>
    readonly replication: Replication
    /** Its own exported gradients may be added and imported again, so a step's can be taken a group at a time. */
    readonly addsGradients?: boolean | undefined
    /** Until the scope closes, `Policy` samples every sequence whose key has that step with these `adapterFiles`. */
    readonly pin?:
      | ((
          step: number,
          files: ReadonlyMap<string, Uint8Array>
        ) => Effect.Effect<PinnedAdapter, ModelFormatError | ComputeError, Scope.Scope>)
      | undefined
    /** How long the device has worked so far, for the sampler too. */
    readonly busySeconds?: Effect.Effect<number> | undefined
  }
>()("effect-grpo/Learner") {}
