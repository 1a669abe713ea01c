import type { Metrics, StepResult } from "@effect-grpo/core"

/** A step's metrics and those of its evaluations, each with the step that it belongs to, in order. */
export const measurements = ({
  evaluations = [],
  metrics,
  step
}: StepResult): ReadonlyArray<readonly [number, Metrics]> =>
  [
    [step, metrics] as const,
    ...evaluations.map(({ mixedGroups, outcome, passAtK, step: own = step }) => {
      const passes = Object.entries(passAtK).map(([k, chance]) => [`eval/pass_at_${k}`, chance])
      return [
        own,
        { "eval/outcome": outcome, "eval/mixed_groups": mixedGroups, ...Object.fromEntries(passes) } as Metrics
      ] as const
    })
  ].sort(([a], [b]) => a - b)
