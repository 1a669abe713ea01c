import { Context, type Effect, type Scope } from "effect"
import type { AgentError } from "./Agent.ts"
import type { ClusterError, EnvironmentError } from "./errors.ts"
import type { Gradient } from "./Learner.ts"
import type { RewardError } from "./rewardFunctions.ts"
import type { GroupPlan, Task } from "./schema/plans.ts"
import type { LossSettings } from "./schema/settings.ts"
import type { ScoredTrajectory } from "./schema/trajectories.ts"

/** A plan with its episodes, in order. */
export interface Group extends GroupPlan {
  readonly trajectories: ReadonlyArray<ScoredTrajectory>
}

/** How played groups become a loss. */
export interface GradientOptions {
  readonly loss: LossSettings
  /** An episode whose last turn was cut short has no trained tokens. */
  readonly maskTruncatedCompletions: boolean
  /** The adapter has changed since the groups were played. */
  readonly stale: boolean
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
    /** Plays and scores the groups, which come back in the order given. They are valid until the scope closes. */
    readonly play: (plans: ReadonlyArray<GroupPlan>) => Effect.Effect<ReadonlyArray<Group>, PlayError, Scope.Scope>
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
  }
>()("effect-grpo/Groups") {}
