/** `diagnostics.jsonl`: warnings and the tools' times. These depend on the clock, so they stay out of the episodes' rows. */
import type { Diagnostic } from "@effect-grpo/core"
import type { DiagnosticRow } from "@effect-grpo/core/internal"
import { appendFileSync } from "node:fs"

type Row = typeof DiagnosticRow.Type

export const diagnosticsName = "diagnostics.jsonl"

export class DiagnosticsLog {
  readonly #path: string
  readonly #tools = new Map<string, NonNullable<Row["tools"]>[number]>()
  readonly #waiting: Array<Omit<Row, "step">> = []
  /** Undefined until the run begins. Nothing is written before that, since a folder without a run must be empty. */
  #step: number | undefined

  constructor(path: string) {
    this.#path = path
  }

  add(diagnostic: Diagnostic): void {
    if ("warning" in diagnostic) return this.#write(diagnostic)
    const { calls = 0, seconds = 0 } = this.#tools.get(diagnostic.tool) ?? {}
    this.#tools.set(diagnostic.tool, { name: diagnostic.tool, calls: calls + 1, seconds: seconds + diagnostic.seconds })
  }

  /** Writes the times that have been summed so far. */
  flush(step = this.#step): void {
    this.#step = step
    this.#write(...(this.#tools.size > 0 ? [{ tools: [...this.#tools.values()] }] : []))
    this.#tools.clear()
  }

  #write(...rows: ReadonlyArray<Omit<Row, "step">>): void {
    this.#waiting.push(...rows)
    if (this.#step === undefined || this.#waiting.length === 0) return
    const lines = this.#waiting.splice(0).map((row) => `${JSON.stringify({ step: this.#step, ...row })}\n`)
    try {
      appendFileSync(this.#path, lines.join(""))
    } catch {
      // A full disk is for the next step's own writes to report.
    }
  }
}
