import type uPlot from "uplot"
import type { RunView } from "../contents.ts"
import type { curves } from "./curves.ts"
import type { makeDom } from "./dom.ts"
import type { episodeColumn } from "./episode.ts"
import type { tables } from "./tables.ts"
import type { viewer } from "./viewer.ts"

interface Parts {
  readonly curves: typeof curves
  readonly episodeColumn: typeof episodeColumn
  readonly makeDom: typeof makeDom
  readonly tables: typeof tables
  readonly viewer: typeof viewer
}

export const main = (Chart: typeof uPlot, parts: Parts): void => {
  const runs = JSON.parse(document.getElementById("runs")!.textContent) as ReadonlyArray<RunView>
  const dom = parts.makeDom()
  const { count, h, section } = dom
  document.title = `${runs.map(({ name }) => name).join(", ")} · effect-grpo`

  const describe = ({ episodes, metrics, name, record, unreadable }: RunView): HTMLElement => {
    const steps = record["settings.max_steps"] && `step ${metrics.at(-1)?.step ?? 0} of ${record["settings.max_steps"]}`
    const facts = [record.method?.toUpperCase(), record.model, steps, episodes > 0 && count(episodes, "episode")]
    return h(
      "p.muted",
      runs.length > 1 && h("b", `${name}: `),
      facts.filter(Boolean).join(" · "),
      unreadable > 0 && h("span.bad", ` · ${count(unreadable, "line")} of the logs could not be read`)
    )
  }

  const charts = h("div.charts")
  const episodes = runs.some(({ groups }) => groups.length > 0)
    ? parts.viewer(dom, runs, (episode, number) => parts.episodeColumn(dom, episode, number))
    : undefined
  const { evaluations, settings, tasks } = parts.tables(dom, runs, (task) => episodes?.showTask(task))
  document.body.append(
    h(
      "main",
      h("header", h("h1", runs.map(({ name }) => name).join(" and ")), ...runs.map(describe)),
      evaluations && section("evaluations", "Evaluations", evaluations),
      runs.some(({ metrics }) => metrics.length > 0) && section("curves", "Curves by step", charts),
      tasks && section("tasks", "Pass rate by task", tasks),
      episodes && section("episodes", "Episodes", episodes.element),
      section("settings", "Settings", settings)
    )
  )
  parts.curves(dom, Chart, runs, charts)
}
