import { Context, type Effect, type Scope } from "effect"
import type { AgentError } from "./Agent.ts"
import type { ClusterError, EnvironmentError, ModelFormatError } from "./errors.ts"
import type { Gradient } from "./Learner.ts"
import type { RewardError } from "./rewardFunctions.ts"
import type { GroupPlan, Task } from "./schema/plans.ts"
import type { LossSettings } from "./schema/settings.ts"
import type { ScoredTrajectory } from "./schema/trajectories.ts"

/** A plan with its episodes, in order. */
export interface Group extends GroupPlan {
  readonly trajectories: ReadonlyArray<ScoredTrajectory>
  /** If it was checked under its pinned adapter: the largest difference between the sampler's log-probability and the learner's. */
  readonly logprobGap?: number | undefined
}

/** How played groups become a loss. */
export interface GradientOptions {
  readonly loss: LossSettings
  /** An episode whose last turn was cut short has no trained tokens. */
  readonly maskTruncatedCompletions: boolean
  /** The adapter has changed since it first trained on the groups. */
  readonly stale: boolean
  /** A pinned adapter played them, which was older than the one that first trained on them. */
  readonly lagged?: boolean | undefined
  /** With both of those, the `logprobs` of that first gradient. */
  readonly firstLogprobs?: Gradient["logprobs"] | undefined
  /** Some may have been given to `startGradient`, so the sum is to be taken group by group, whether or not any were. */
  readonly byGroup?: boolean | undefined
}

/** Why groups could not be played or differentiated. An episode whose environment fails is a `failed` trajectory instead. */
export type PlayError = AgentError | ClusterError | RewardError

/** Where a step's episodes are played and differentiated. */
export class Groups extends Context.Service<
  Groups,
  {
    /** Where the tasks come from, for the run's record. It holds no secret. */
    readonly description: Readonly<Record<string, unknown>>
    /** The agent's `chat`, also for the record. */
    readonly chat?: Readonly<Record<string, unknown>> | undefined
    /** The reward's `weights`, likewise. */
    readonly rewards?: Readonly<Record<string, number>> | undefined
    readonly tasks: Effect.Effect<ReadonlyArray<Task>, EnvironmentError>
    /** Those of `HeldOut`, if there is one. */
    readonly heldOutTasks?: Effect.Effect<ReadonlyArray<Task>, EnvironmentError> | undefined
    /**
     * Plays and scores the groups, which come back in the order given. They are valid until the scope closes. A Layer
     * that has `startGradient` tells `onGroup` of each as it ends.
     */
    readonly play: (
      plans: ReadonlyArray<GroupPlan>,
      onGroup?: (group: Group) => Effect.Effect<void>
    ) => Effect.Effect<ReadonlyArray<Group>, PlayError, Scope.Scope>
    /**
     * Until the scope closes, that step's groups are played by the adapter of these `adapterFiles`, while the learner's
     * own is updated. `maxStaleness` needs it, and then plays several steps at once.
     */
    readonly pin?:
      | ((
          step: number,
          files: ReadonlyMap<string, Uint8Array>
        ) => Effect.Effect<void, ModelFormatError | PlayError, Scope.Scope>)
      | undefined
    /**
     * A hint that the next `play` will have these plans, so that their sessions can open meanwhile. It returns without
     * waiting for them, and changes no result. What it holds is released when the scope closes, or before other plans
     * are played. A Layer that has no use for the hint leaves this out.
     */
    readonly prefetch?: ((plans: ReadonlyArray<GroupPlan>) => Effect.Effect<void, never, Scope.Scope>) | undefined
    /**
     * The summed gradient of groups that share their settings, given an advantage for each episode. Its rows are the
     * sequences of the episodes that did not fail, in group and then episode order; there must be at least one.
     */
    readonly gradient: (
      groups: ReadonlyArray<Group>,
      advantages: ReadonlyArray<ReadonlyArray<number>>,
      options: GradientOptions
    ) => Effect.Effect<Gradient, PlayError, Scope.Scope>
    /**
     * A hint that the next `gradient` will have this group, with these advantages and options, and that no update comes
     * first. It returns without waiting, and changes no result. What it holds is released when the scope closes.
     */
    readonly startGradient?:
      | ((
          group: Group,
          advantages: ReadonlyArray<number>,
          options: GradientOptions
        ) => Effect.Effect<void, never, Scope.Scope>)
      | undefined
    /** How long the device has worked so far, or the mean over several. Undefined if that is not known. */
    readonly busySeconds?: Effect.Effect<number | undefined> | undefined
  }
>()("effect-grpo/Groups") {}
