import { Context, type Effect, type Scope } from "effect"
import type { AgentError } from "./Agent.ts"
import type { Task } from "./Environment.ts"
import type { ClusterError, EnvironmentError } from "./errors.ts"
import type { JsonObject } from "./Json.ts"
import type { Gradient } from "./Learner.ts"
import type { LossSettings } from "./losses.ts"
import type { RewardError } from "./Reward.ts"
import type { ScoredTrajectory } from "./schema/trajectories.ts"

/** What a turn without a call does, unless the environment grades it and finishes. */
export type OnReply =
  | { readonly action: "end" }
  /** Answers with a user's message, at most `limit` times in an episode. */
  | { readonly action: "nudge"; readonly message: string; readonly limit: number }
  /** Calls a tool on the model's behalf, and ends the episode. */
  | {
      readonly action: "call"
      readonly tool: string
      readonly arguments: JsonObject | Readonly<Record<string, unknown>>
    }

/** How each episode is sampled, and where it is cut off. */
export interface PlaySettings {
  readonly seed: number
  readonly temperature: number
  readonly maxCompletionLength: number
  /** The most characters of one result that the model sees. */
  readonly maxToolResultLength: number
  /** Rounds of calls; null for no limit. */
  readonly maxToolCallingIterations: number | null
  readonly onReply: OnReply
}

/** All that is needed to play a group, in any process. */
export interface GroupPlan {
  /** 0 for an evaluation, whose episodes get their outcome as their reward. */
  readonly step: number
  /** The group's place in its step. */
  readonly group: number
  readonly task: Task
  /** The task is one of `heldOutTasks`. */
  readonly heldOut?: boolean | undefined
  /** How many episodes to play. */
  readonly size: number
  readonly settings: PlaySettings
}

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
     * episodes that did not fail, in group and then episode order; there must be at least one.
     */
    readonly gradient: (
      groups: ReadonlyArray<Group>,
      advantages: ReadonlyArray<ReadonlyArray<number>>,
      options: GradientOptions
    ) => Effect.Effect<Gradient, PlayError, Scope.Scope>
  }
>()("effect-grpo/Groups") {}
