/** `Groups` that plays nothing: each episode is one sampled token and a scripted reward. */
import { EnvironmentError, type GroupPlan, Groups, Learner, type ScoredTrajectory } from "@effect-grpo/core"
import { RolloutBatch } from "@effect-grpo/core/internal"
import { Context, Effect, type Layer } from "effect"
import * as MockChat from "./MockChat.ts"
import * as MockPolicy from "./MockPolicy.ts"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** The tasks and their rewards. */
export interface Options<E = never> extends Script<Groups["Service"], E> {
  /** By default, 4. */
  readonly tasks?: number
  /** Null makes the episode fail. By default, 1 for even episodes and 0 for odd ones. */
  readonly reward?: (plan: GroupPlan, episode: number) => number | null
  /** Is told the next step's plans. By default, the mock takes no hints. */
  readonly prefetch?: Groups["Service"]["prefetch"]
}

const trajectory = ({ settings, task }: GroupPlan, reward: number | null): ScoredTrajectory => {
  const played = {
    task,
    messages: [],
    tools: [],
    calls: [],
    automaticCalls: [],
    clipped: false,
    tokens: [task.index, MockChat.endToken],
    mask: [0, 1],
    logprobs: [0, MockPolicy.logprob(MockChat.endToken, settings.temperature)]
  }
  if (reward !== null) return { ...played, ending: "finished", outcome: reward, reward, rewards: { outcome: reward } }
  const error = new EnvironmentError({
    reason: "Unreachable",
    message: "The script fails this episode.",
    remedy: "Give it a reward."
  })
  return { ...played, ending: "failed", outcome: null, reward, error }
}

/** Gradients come from the `Learner`, since only it can apply them. */
export const layer = <E = never>({
  prefetch,
  reward = (_, episode) => 1 - (episode % 2),
  tasks = 4,
  ...script
}: Options<E> = {}): Layer.Layer<Groups | Calls, E, Learner> =>
  scripted("Groups", script, (observe) =>
    Effect.map(Learner, (learner) =>
      Context.make(
        Groups,
        observe<Groups["Service"]>({
          description: { name: "mock" },
          tasks: Effect.succeed(Array.from({ length: tasks }, (_, index) => ({ index, spec: new Map() }))),
          play: (plans) =>
            Effect.sync(() =>
              plans.map((plan) => ({
                ...plan,
                trajectories: Array.from({ length: plan.size }, (_, episode) => trajectory(plan, reward(plan, episode)))
              }))
            ),
          prefetch,
          pin: () => Effect.void,
          gradient: (groups, advantages, options) =>
            learner.gradient(RolloutBatch.objective(groups, advantages, options))
        })
      )
    )
  )
