import type { RunView, TaskTally } from "../contents.ts"
import type { Child, Dom } from "./dom.ts"

interface Tables {
  readonly evaluations: HTMLElement | undefined
  readonly tasks: HTMLElement | undefined
  readonly tools: HTMLElement | undefined
  readonly settings: HTMLElement
}

export const tables = (dom: Dom, runs: ReadonlyArray<RunView>, showTask: (task: number) => void): Tables => {
  const { button, count, figure, h, percent, signed, table } = dom
  const mostTasks = 2000
  const within = (run: RunView, name: string): string => [runs.length > 1 && run.name, name].filter(Boolean).join(" ")
  const range = (interval: readonly [number, number] | null): Child =>
    interval !== null && h("span.muted", ` (${figure(interval[0])} to ${figure(interval[1])})`)

  const evaluated = runs.flatMap((run) =>
    run.evaluations.flatMap(({ byEnvironment = {}, name, ...all }) => [
      { ...all, name: within(run, name) },
      ...Object.entries(byEnvironment).map(([own, figures]) => ({ ...figures, name: `${within(run, name)}: ${own}` }))
    ])
  )
  const hasRewards = evaluated.some(({ reward }) => reward !== undefined)
  const evaluations = evaluated.map(({ against, episodes, interval, mixedGroups, name, outcome, passAtK, reward }) => [
    name,
    h("span", h("b", figure(outcome)), range(interval)),
    ...(hasRewards ? [figure(reward)] : []),
    against && h("span", `${signed(against.difference)} on ${against.name}`, range(against.interval)),
    Object.entries(passAtK)
      .map(([k, chance]) => `${k}: ${figure(chance)}`)
      .join(", "),
    passAtK[2] === undefined ? "–" : percent(mixedGroups),
    episodes.toLocaleString("en")
  ])

  const columns = runs.flatMap((run) =>
    run.tasks.map(([name, tasks]) => ({
      head: within(run, name) || "training",
      byIndex: new Map(tasks.map((task) => [task.index, task]))
    }))
  )
  const indices = [...new Set(columns.flatMap(({ byIndex }) => [...byIndex.keys()]))].sort((a, b) => a - b)
  const rate = (task: TaskTally | undefined): Child => {
    if (task === undefined) return undefined
    const fill = h("i")
    fill.style.width = `${(100 * task.passed) / task.episodes}%`
    const detail = `${task.passed} of ${task.episodes}, mean outcome ${figure(task.outcomes / task.episodes)}`
    return h("span.rate", h("span.bar", fill), h("b", percent(task.passed / task.episodes)), h("span.muted", detail))
  }
  const taskRow = (index: number): ReadonlyArray<Child> => [
    button(`task ${index}`, `task ${index}`, () => showTask(index)),
    ...columns.map(({ byIndex }) => rate(byIndex.get(index)))
  ]
  const never = indices.filter((index) => columns.every(({ byIndex }) => !byIndex.get(index)?.passed)).length
  const listed = indices.length > mostTasks ? ` The first ${mostTasks} are listed.` : ""

  const tools = runs.flatMap((run) =>
    run.tools.map(({ calls, errors, name, seconds, timedCalls }) => [
      within(run, name),
      calls.toLocaleString("en"),
      calls > 0 ? `${percent(errors / calls)} (${errors.toLocaleString("en")})` : "–",
      figure(timedCalls > 0 ? seconds / timedCalls : undefined),
      figure(timedCalls > 0 ? seconds : undefined)
    ])
  )

  const valuesOf = (name: string): ReadonlyArray<string> => runs.map(({ record }) => record[name] ?? "")
  const differs = (name: string): boolean => new Set(valuesOf(name)).size > 1
  const names = [...new Set(runs.flatMap(({ record }) => Object.keys(record)))]
  const settings = [...names.filter(differs), ...names.filter((name) => !differs(name))].map((name) => [
    h(differs(name) ? "b" : "span", name),
    ...valuesOf(name)
  ])

  return {
    evaluations:
      evaluations.length === 0
        ? undefined
        : table(
            [
              "Name",
              "Outcome (95% interval)",
              ...(hasRewards ? ["Reward"] : []),
              "Paired difference",
              "pass@k",
              "Mixed groups",
              "Episodes"
            ],
            evaluations
          ),
    tasks:
      indices.length === 0
        ? undefined
        : h(
            "div",
            h(
              "p.muted",
              `Over all episodes that did not fail. ${never} of ${count(indices.length, "task")} never passed.${listed}`
            ),
            table(["Task", ...columns.map(({ head }) => head)], indices.slice(0, mostTasks).map(taskRow))
          ),
    tools:
      tools.length === 0 ? undefined : table(["Tool", "Calls", "Errors", "Seconds a call", "Seconds in all"], tools),
    settings: table(["Setting", ...runs.map(({ name }) => name)], settings)
  }
}
