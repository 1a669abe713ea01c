import type { Metrics, StepResult } from "@effect-grpo/core"
import type { Figures } from "@effect-grpo/core/internal"

const named = (prefix: string, { mixedGroups, outcome, passAtK, reward }: Figures): Metrics => ({
  [`${prefix}/outcome`]: outcome,
  ...(reward !== undefined && { [`${prefix}/reward`]: reward }),
  [`${prefix}/mixed_groups`]: mixedGroups,
  ...Object.fromEntries(Object.entries(passAtK).map(([k, chance]) => [`${prefix}/pass_at_${k}`, chance]))
})

/** A step's metrics and those of its evaluations, each with the step that it belongs to, in order. */
export const measurements = ({
  evaluations = [],
  metrics,
  step
}: StepResult): ReadonlyArray<readonly [number, Metrics]> =>
  [
    [step, metrics] as const,
    ...evaluations.map(({ byEnvironment = {}, step: own = step, ...all }) => {
      const parts = Object.entries(byEnvironment).map(([name, figures]) => named(`eval/environments/${name}`, figures))
      return [own, Object.assign(named("eval", all), ...parts) as Metrics] as const
    })
  ].sort(([a], [b]) => a - b)
