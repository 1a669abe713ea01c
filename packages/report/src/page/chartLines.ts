import type { RunView } from "../contents.ts"

export interface Line {
  readonly label: string
  readonly run: number
  /** Its place among the chart's metrics. */
  readonly metric: number
  readonly isHeldOut: boolean
  /** By step. */
  readonly points: ReadonlyMap<number, number>
}

export interface ChartLines {
  readonly title: string
  readonly lines: ReadonlyArray<Line>
}

/** What each chart draws. A chart without data is left out. */
export const chartLines = (runs: ReadonlyArray<RunView>): ReadonlyArray<ChartLines> => {
  /** A title, and its metrics. A metric's label is what the pattern captures, or else its name. */
  const charts: ReadonlyArray<readonly [string, RegExp]> = [
    ["Outcome", /^(outcome|held-out)$/],
    ["Outcome by environment", /^environments\/(.+)\/outcome$/],
    ["Reward", /^(?:reward|rewards\/(.+)\/mean)$/],
    ["Groups with mixed outcomes", /^frac_(mixed)_outcomes$/],
    ["Loss", /^(?:eval_)?loss$/],
    ["Gradient norm", /^grad_(norm)$/],
    ["Entropy", /^entropy$/],
    ["KL from the reference", /^kl$/],
    ["Share masked for its age", /^sampling\/(masked)_ratio$/],
    ["Share clipped", /^(?:clip_ratio\/(low|high)_mean|cispo_clip_ratio)$/],
    ["Sampled tokens in an episode", /^completions\/(mean|min|max)_length$/],
    ["Endings", /^endings\/(.+)$/],
    ["Seconds by phase", /^time\/(.+)$/],
    ["Learning rate", /^learning_(rate)$/]
  ]

  const columns = runs.map(({ evaluations, metrics }) => {
    const byName = new Map<string, Map<number, number>>()
    const add = (name: string, step: number, value: number): void => {
      byName.set(name, (byName.get(name) ?? new Map<number, number>()).set(step, value))
    }
    for (const row of metrics) for (const [name, value] of Object.entries(row)) add(name, row.step!, value)
    if (metrics[0]?.eval_loss_before !== undefined) add("eval_loss", 0, metrics[0].eval_loss_before)
    for (const { name, outcome, step = name === "before" ? 0 : metrics.at(-1)?.step } of evaluations) {
      if (step !== undefined && metrics.length > 0) add("held-out", step, outcome)
    }
    // An ending that never came would only crowd the legend, and a lone named reward would hide the total.
    const hasParts = [...byName.keys()].filter((name) => /^rewards\/.*\/mean$/.test(name)).length > 1
    return [...byName].filter(([name, points]) =>
      name.startsWith("endings/") ? [...points.values()].some(Boolean) : hasParts || !name.startsWith("rewards/")
    )
  })

  const linesOf = (pattern: RegExp): ReadonlyArray<Line> => {
    const found = columns.flatMap((own, run) =>
      own.flatMap(([name, points]) => (pattern.test(name) ? { name: pattern.exec(name)![1] ?? name, run, points } : []))
    )
    const names = [...new Set(found.map(({ name }) => name))]
    return found.map(({ name, points, run }) => ({
      label: runs.length === 1 ? name : `${run + 1}: ${runs[run]!.name}${names.length === 1 ? "" : ` ${name}`}`,
      run,
      metric: names.indexOf(name),
      isHeldOut: name === "held-out",
      points
    }))
  }
  return charts.map(([title, pattern]) => ({ title, lines: linesOf(pattern) })).filter(({ lines }) => lines.length > 0)
}
