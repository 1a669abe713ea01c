/** The results of `bench gpu`, as JSON and as Markdown. Every change is on the disk before the next measurement starts. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Array, Effect, Record } from "effect"
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { formatTable } from "../table.ts"

/** One column of a table, by row. */
export type Figures = Readonly<Record<string, number | string>>

export interface PartResult {
  /** A part that was killed stays `unfinished`. */
  status: "failed" | "passed" | "skipped" | "unfinished"
  readonly errors: Array<string>
  /** By title, then by column. Parts may add columns to the same table. */
  readonly tables: Record<string, Record<string, Figures>>
}

export interface Report {
  readonly device: DeviceInfo
  readonly size: string
  readonly model: string
  readonly script: string
  readonly parts: Record<string, PartResult>
}

export const stepTable = "One GRPO step"
export const stepRow = "Step, seconds"

/** By precision, once the parts `step` and `trl` have both run. */
const timesAsFastAsTrl = ({ parts }: Report): Readonly<Record<string, number>> => {
  const theirs = parts.trl?.tables[stepTable]?.TRL?.[stepRow]
  if (theirs === undefined) return {}
  return Record.map(parts.step?.tables[stepTable] ?? {}, (ours) => Number(theirs) / Number(ours[stepRow]))
}

const cell = (figure: number | string = ""): number | string =>
  typeof figure === "string" ? figure : Math.abs(figure) >= 100 ? Math.round(figure) : Number(figure.toPrecision(3))

const markdown = (report: Report): string => {
  const { device, model, parts, script, size } = report
  const tables: PartResult["tables"] = {}
  for (const [title, columns] of Object.values(parts).flatMap(({ tables }) => Object.entries(tables))) {
    tables[title] = { ...tables[title], ...columns }
  }
  return [
    `# ${device.name}, ${size} size\n`,
    `${device.driver}${device.software ? ", a software driver, so these are not a GPU's figures" : ""}.`,
    `${model}; ${script}.\n`,
    formatTable(
      ["Part", "Status"],
      Object.entries(parts).map(([name, { status }]) => [name, status])
    ),
    ...Object.values(parts).flatMap(({ errors }) => errors.map((error) => `\`\`\`text\n${error}\n\`\`\`\n`)),
    ...Object.entries(timesAsFastAsTrl(report)).map(
      ([precision, ratio]) => `In ${precision}, our step is ${ratio.toFixed(2)} times as fast as TRL's.\n`
    ),
    ...Object.entries(tables).flatMap(([title, columns]) => {
      const figures = Object.values(columns)
      const rows = Array.dedupe(figures.flatMap(Object.keys))
      const cells = rows.map((row) => [row, ...figures.map((column) => cell(column[row]))])
      return [`## ${title}\n`, formatTable(["", ...Object.keys(columns)], cells)]
    })
  ].join("\n")
}

/** What an earlier run left in the folder. */
export const readReport = (folder: string): Effect.Effect<Report | undefined> =>
  Effect.sync(() => {
    const path = join(folder, "gpu.json")
    return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Report) : undefined
  })

/** Gives the Markdown. Each file is replaced whole, so a kill cannot leave half of one. */
export const saveReport = (folder: string, report: Report): Effect.Effect<string> =>
  Effect.sync(() => {
    const files = {
      "gpu.json": `${JSON.stringify({ ...report, timesAsFastAsTrl: timesAsFastAsTrl(report) }, null, 2)}\n`,
      "gpu.md": markdown(report)
    }
    mkdirSync(folder, { recursive: true })
    for (const [name, contents] of Object.entries(files)) {
      writeFileSync(join(folder, `${name}.partial`), contents)
      renameSync(join(folder, `${name}.partial`), join(folder, name))
    }
    return files["gpu.md"]
  })
