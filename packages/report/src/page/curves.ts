import type uPlot from "uplot"
import type { RunView } from "../contents.ts"
import type { ChartLines, Line } from "./chartLines.ts"
import type { Dom } from "./dom.ts"

/**
 * Fills `grid`, which is already in the document. Where runs are compared, each has one colour, and its number at the end
 * of its lines. A chart's metrics differ by their dashes. The result says whether a chart is zoomed.
 */
export const curves = (
  { figure, h }: Dom,
  Chart: typeof uPlot,
  runs: ReadonlyArray<RunView>,
  charts: ReadonlyArray<ChartLines>,
  grid: HTMLElement,
  onPoint: (line: Line, step: number) => void
): (() => boolean) => {
  const variable = (name: string) => (): string => getComputedStyle(document.body).getPropertyValue(name)
  const axis = { stroke: variable("--muted"), grid: { stroke: variable("--line"), width: 1 }, ticks: { show: false } }
  const lastStep = Math.max(...runs.map(({ metrics }) => metrics.at(-1)?.step ?? 1))
  const colourOf = ({ metric, run }: Line): string => `--series-${(runs.length > 1 ? run : metric) % 6}`
  const dashOf = ({ metric }: Line): Array<number> => [[], [6, 3], [2, 2], [9, 2, 2, 2], [2, 5], [12, 5]][metric % 6]!

  const marker = (line: Line): Element => {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag))
    path!.setAttribute("d", "M0 4h24")
    path!.setAttribute("style", `stroke: var(${colourOf(line)}); stroke-dasharray: ${dashOf(line).join() || "none"}`)
    svg!.append(path!)
    return svg!
  }

  const numberLines = (chart: uPlot, lines: ReadonlyArray<Line>): void => {
    chart.ctx.save()
    for (const [at, line] of lines.entries()) {
      const [step, value] = [...line.points].reduce((a, b) => (b[0] > a[0] ? b : a))
      if (!chart.series[at + 1]!.show) continue
      Object.assign(chart.ctx, {
        fillStyle: variable(colourOf(line))(),
        font: `bold ${12 * devicePixelRatio}px sans-serif`,
        textAlign: "left",
        textBaseline: "middle"
      })
      chart.ctx.fillText(` ${line.run + 1}`, chart.valToPos(step, "x", true), chart.valToPos(value, "y", true))
    }
    chart.ctx.restore()
  }

  /** A drag zooms, and is no click. */
  const onClick = (chart: uPlot, lines: ReadonlyArray<Line>): void => {
    let pressedAt = 0
    chart.over.addEventListener("pointerdown", ({ clientX }) => (pressedAt = clientX))
    chart.over.addEventListener("click", ({ clientX, clientY }) => {
      if (Math.abs(clientX - pressedAt) > 3) return
      const { left, top } = chart.over.getBoundingClientRect()
      const points = lines.flatMap((line, at) =>
        [...(chart.series[at + 1]!.show ? line.points : [])].map(([step, value]) => ({
          line,
          step,
          distance: Math.hypot(
            chart.valToPos(step, "x") - clientX + left,
            (chart.valToPos(value, "y") - clientY + top) / 4
          )
        }))
      )
      const nearest = points.reduce((a, b) => (b.distance < a.distance ? b : a), points[0]!)
      if (nearest && nearest.distance < 12) onPoint(nearest.line, nearest.step)
    })
  }

  const draw = (card: HTMLElement, lines: ReadonlyArray<Line>): uPlot => {
    const steps = [...new Set([0, lastStep, ...lines.flatMap(({ points }) => [...points.keys()])])].sort(
      (a, b) => a - b
    )
    const size = (): { width: number; height: number } => ({ width: card.clientWidth - 24, height: 190 })
    const options: uPlot.Options = {
      ...size(),
      padding: [8, 16, null, null],
      scales: {
        x: { time: false },
        y: { range: (_, low, high) => (low || high ? Chart.rangeNum(low, high, 0.1, true) : [0, 1]) }
      },
      cursor: { sync: { key: "step" }, y: false, drag: { click: () => {} } },
      hooks: { draw: runs.length > 1 ? [(chart) => numberLines(chart, lines)] : [] },
      axes: [
        { ...axis, size: 28, incrs: [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [unit, 2 * unit, 5 * unit]) },
        { ...axis, size: 64, values: (_, ticks) => ticks.map((tick) => figure(tick)) }
      ],
      series: [
        { label: "step", value: (_, step) => figure(step) },
        ...lines.map((line): uPlot.Series => {
          const stroke = variable(colourOf(line))
          return {
            label: line.label,
            stroke,
            width: 1.5,
            spanGaps: true,
            dash: dashOf(line),
            points: { show: line.points.size <= 12, size: 6, stroke, fill: stroke },
            value: (_, value, __, at) => figure(at === null ? [...line.points.values()].at(-1) : value)
          }
        })
      ]
    }
    const data = lines.map(({ points }) => steps.map((step) => points.get(step) ?? null))
    const chart = new Chart(options, [steps, ...data], card)
    card.querySelectorAll(".u-marker").forEach((box, at) => box.replaceWith(at > 0 ? marker(lines[at - 1]!) : ""))
    onClick(chart, lines)
    new ResizeObserver(() => chart.width !== size().width && chart.setSize(size())).observe(card)
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw())
    return chart
  }

  const cards = charts.map(({ title }) => h("div.card.chart", h("h3", title)))
  grid.append(...cards)
  const drawn = charts.map(({ lines }, at) => draw(cards[at]!, lines))
  return () => drawn.some(({ scales: { x } }) => x!.min! > 0 || x!.max! < lastStep)
}
