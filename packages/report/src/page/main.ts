import type uPlot from "uplot"
import type { EpisodeView, RunView } from "../contents.ts"
import type { makeAddress } from "./address.ts"
import type { chartLines, Line } from "./chartLines.ts"
import type { curves } from "./curves.ts"
import type { makeDom } from "./dom.ts"
import type { episodeColumn } from "./episode.ts"
import type { follow } from "./follow.ts"
import type { groupViewer } from "./group.ts"
import type { Chosen, episodeList } from "./list.ts"
import type { heldOutPairs } from "./pairs.ts"
import type { makeSearch, Search } from "./search.ts"
import type { tables } from "./tables.ts"

export interface Parts {
  readonly chartLines: typeof chartLines
  readonly curves: typeof curves
  readonly episodeColumn: typeof episodeColumn
  readonly episodeList: typeof episodeList
  readonly follow: typeof follow
  readonly groupViewer: typeof groupViewer
  readonly heldOutPairs: typeof heldOutPairs
  readonly makeAddress: typeof makeAddress
  readonly makeDom: typeof makeDom
  readonly makeSearch: typeof makeSearch
  readonly tables: typeof tables
}

export const main = (Chart: typeof uPlot, parts: Parts): void => {
  const data = document.getElementById("runs")!
  const runs = JSON.parse(data.textContent) as ReadonlyArray<RunView>
  const [dom, address] = [parts.makeDom(), parts.makeAddress()]
  const { count, h, section } = dom
  document.title = `${runs.map(({ name }) => name).join(", ")} · effect-grpo`

  const describe = ({ episodes, metrics, name, record, unreadable }: RunView, at: number): HTMLElement => {
    const steps = record["settings.max_steps"] && `step ${metrics.at(-1)?.step ?? 0} of ${record["settings.max_steps"]}`
    const facts = [record.method?.toUpperCase(), record.model, steps, episodes > 0 && count(episodes, "episode")]
    return h(
      "p.muted",
      runs.length > 1 && h("b", `${at + 1}: ${name} · `),
      facts.filter(Boolean).join(" · "),
      unreadable > 0 && h("span.bad", ` · ${count(unreadable, "line")} of the logs could not be read`)
    )
  }
  const warnings = runs.flatMap((run) =>
    run.warnings.map(({ count: times, text }) =>
      h(
        "li",
        runs.length > 1 && h("b", `${run.name}: `),
        text,
        times > 1 && h("span.muted", ` (${count(times - 1, "more warning")} like it)`)
      )
    )
  )

  const searches = new Map<RunView, Search>()
  const chosen = (): Chosen => {
    const run = runs.find(({ name }) => name === address.get("run")) ?? runs[0]!
    if (!searches.has(run)) searches.set(run, parts.makeSearch(run))
    return { run, search: searches.get(run)! }
  }
  const column = (episode: EpisodeView, title: string): HTMLElement =>
    parts.episodeColumn(dom, episode, title, address.get("view") === "tokens")
  const viewer = parts.groupViewer(dom, address, chosen, column)
  const episodes =
    runs.some(({ listed }) => listed.length > 0) &&
    section("episodes", "Episodes", parts.episodeList(dom, address, runs, chosen, viewer.show), viewer.element)

  const showOnly = (filters: Readonly<Record<string, number | string>>): void => {
    if (!episodes) return
    address.set({ search: "", show: "", step: "", task: "", ending: "", cause: "", page: "", episode: "", ...filters })
    episodes.scrollIntoView()
    episodes.querySelector<HTMLElement>(".list [aria-current=true]")?.focus({ preventScroll: true })
  }
  const showPoint = ({ isHeldOut, run }: Line, step: number): void => {
    const { evaluations, metrics, name } = runs[run]!
    const evaluation = evaluations.find(
      (one) => (one.step ?? (one.name === "before" ? 0 : metrics.at(-1)?.step)) === step
    )
    showOnly({ run: run === 0 ? "" : name, step: isHeldOut ? evaluation!.name : step })
  }

  const charts = h("div.charts")
  const { evaluations, settings, tasks, tools } = parts.tables(dom, runs, (task) => showOnly({ task }))
  const { liveSince } = data.dataset
  const follower = parts.follow(dom, liveSince ? Number(liveSince) : undefined, () => isZoomed())
  document.body.append(
    h(
      "main",
      h("header", follower.control, h("h1", runs.map(({ name }) => name).join(" and ")), ...runs.map(describe)),
      warnings.length > 0 && section("warnings", "Warnings", h("ul.card", ...warnings)),
      evaluations && section("evaluations", "Evaluations", evaluations),
      runs.some(({ metrics }) => metrics.length > 0) && section("curves", "Curves by step", charts),
      episodes,
      episodes && parts.heldOutPairs(dom, address, chosen, column),
      tools && section("tools", "Tools", tools),
      tasks && section("tasks", "Pass rate by task", tasks),
      section("settings", "Settings", settings)
    )
  )
  const isZoomed = parts.curves(dom, Chart, runs, parts.chartLines(runs), charts, showPoint)

  // A link leads to its episode. A reload, and Back, leave the reader where the browser puts them.
  const toEpisode = (): void => {
    if (address.get("episode")) viewer.element.scrollIntoView({ block: "nearest" })
  }
  const [arrival] = performance.getEntriesByType("navigation") as Array<PerformanceNavigationTiming>
  if (arrival?.type === "navigate") toEpisode()
  addEventListener("hashchange", () => history.state === null && toEpisode())
  follower.restore()
}
