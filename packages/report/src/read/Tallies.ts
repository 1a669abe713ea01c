/** Sums over a whole run: by task, by tool and by warning. */
import type { DiagnosticRow } from "@effect-grpo/core/internal"
import type { RunView, TaskTally, ToolTally, WarningTally } from "../contents.ts"
import type { Row } from "./episode.ts"
import { cut, withoutNumbers } from "./text.ts"

const mostWarnings = 50

export class Tallies {
  readonly #tasks = new Map<string, Map<number, TaskTally>>()
  readonly #tools = new Map<string, ToolTally>()
  readonly #warnings = new Map<string, WarningTally>()

  addOutcome({ evaluation = "", outcome, task_index: index }: Row, passThreshold: number): void {
    if (outcome === null) return
    const byTask = this.#tasks.get(evaluation) ?? new Map<number, TaskTally>()
    const task = byTask.get(index) ?? { index, episodes: 0, passed: 0, outcomes: 0 }
    this.#tasks.set(evaluation, byTask.set(index, task))
    task.episodes++
    task.passed += Number(outcome >= passThreshold)
    task.outcomes += outcome
  }

  addCalls(row: Row): void {
    const offered = [row, ...(row.earlier_sequences ?? [])].flatMap(({ tools }) =>
      tools.map((tool) => tool.function.name)
    )
    for (const { error, name } of row.calls ?? []) {
      const tool = this.#tool(offered.includes(name) ? name : "(no such tool)")
      tool.calls++
      tool.errors += Number(error !== undefined)
    }
  }

  addDiagnostic({ tools = [], warning }: typeof DiagnosticRow.Type): void {
    for (const { calls, name, seconds } of tools) {
      this.#tool(name).timedCalls += calls
      this.#tool(name).seconds += seconds
    }
    if (warning === undefined) return
    const kind = withoutNumbers(warning)
    const isListed = this.#warnings.has(kind) || this.#warnings.size < mostWarnings
    const [key, text] = isListed ? [kind, cut(warning)] : ["", "There are more warnings in diagnostics.jsonl."]
    this.#warnings.set(key, { text, count: (this.#warnings.get(key)?.count ?? 0) + 1 })
  }

  get view(): Pick<RunView, "tasks" | "tools" | "warnings"> {
    return {
      tasks: [...this.#tasks].map(([evaluation, byTask]) => [evaluation, [...byTask.values()]] as const),
      tools: [...this.#tools.values()].sort((a, b) => b.calls - a.calls),
      warnings: [...this.#warnings.values()]
    }
  }

  #tool(name: string): ToolTally {
    if (!this.#tools.has(name)) this.#tools.set(name, { name, calls: 0, errors: 0, timedCalls: 0, seconds: 0 })
    return this.#tools.get(name)!
  }
}
