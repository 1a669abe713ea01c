import type uPlot from "uplot"
import type { RunView } from "../contents.ts"
import type { Dom } from "./dom.ts"

interface Line {
  readonly label: string
  readonly run: number
  readonly colour: number
  readonly points: ReadonlyMap<number, number>
}

/** Fills `grid`, which is already in the document. A chart without data is left out. */
export const curves = (
  { figure, h }: Dom,
  Chart: typeof uPlot,
  runs: ReadonlyArray<RunView>,
  grid: HTMLElement
): void => {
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
      label: runs.length === 1 ? name : names.length === 1 ? runs[run]!.name : `${runs[run]!.name} ${name}`,
      run: names.length === 1 ? 0 : run,
      colour: names.length === 1 ? run : names.indexOf(name),
      points
    }))
  }

  const variable = (name: string) => (): string => getComputedStyle(document.body).getPropertyValue(name)
  const axis = { stroke: variable("--muted"), grid: { stroke: variable("--line"), width: 1 }, ticks: { show: false } }
  const lastStep = Math.max(...runs.map(({ metrics }) => metrics.at(-1)?.step ?? 1))

  const draw = (card: HTMLElement, lines: ReadonlyArray<Line>): void => {
    const steps = [...new Set([0, lastStep, ...lines.flatMap(({ points }) => [...points.keys()])])].sort(
      (a, b) => a - b
    )
    const size = (): { width: number; height: number } => ({ width: card.clientWidth - 24, height: 190 })
    const options: uPlot.Options = {
      ...size(),
      scales: { x: { time: false } },
      legend: { markers: { dash: (_, at) => ["solid", "dashed", "dotted"][(lines[at - 1]?.run ?? 0) % 3]! } },
      cursor: { sync: { key: "step" }, y: false },
      axes: [
        { ...axis, size: 28, incrs: [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [unit, 2 * unit, 5 * unit]) },
        { ...axis, size: 64, values: (_, ticks) => ticks.map((tick) => figure(tick)) }
      ],
      series: [
        { label: "step", value: (_, step) => figure(step) },
        ...lines.map(({ colour, label, points, run }): uPlot.Series => {
          const stroke = variable(`--series-${colour % 6}`)
          return {
            label,
            stroke,
            width: 1.5,
            spanGaps: true,
            dash: [[], [6, 4], [2, 3]][run % 3]!,
            points: { show: points.size <= 12, size: 6, stroke, fill: stroke },
            value: (_, value, __, at) => figure(at === null ? [...points.values()].at(-1) : value)
          }
        })
      ]
    }
    const data = lines.map(({ points }) => steps.map((step) => points.get(step) ?? null))
    const chart = new Chart(options, [steps, ...data], card)
    new ResizeObserver(() => chart.width !== size().width && chart.setSize(size())).observe(card)
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw())
  }

  const cards = charts
    .map(([title, pattern]) => ({ card: h("div.card.chart", h("h3", title)), lines: linesOf(pattern) }))
    .filter(({ lines }) => lines.length > 0)
  grid.append(...cards.map(({ card }) => card))
  for (const { card, lines } of cards) draw(card, lines)
}
