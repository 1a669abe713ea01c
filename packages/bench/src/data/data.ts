/** Whether reading a data file takes time in proportion to its size, and memory that does not depend on it. */
import { Console, Effect } from "effect"
import { appendFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { type ChildFailed, inChild, runScript } from "../children.ts"
import { hasPython } from "../python.ts"
import { mebibytes, medianOf, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"

const row = JSON.stringify({
  messages: [
    { role: "user", content: "Is it raining in Tromsø? ".repeat(40) },
    { role: "assistant", tool_calls: [{ function: { name: "weather", arguments: '{"city": "Tromsø"}' } }] },
    { role: "tool", name: "weather", content: "Light rain, 4 °C.\n".repeat(40) }
  ]
})

/** Writes so many thousand rows into a folder, and gives the file. */
type Write = (folder: string, thousands: number) => Effect.Effect<string, ChildFailed>

const asJson =
  (start: string, between: string, end: string): Write =>
  (folder, thousands) =>
    Effect.sync(() => {
      const path = join(folder, "data.json")
      appendFileSync(path, start + row)
      for (let written = 0; written < thousands; written++) appendFileSync(path, (between + row).repeat(1000))
      appendFileSync(path, end)
      return path
    })

const asParquet: Write = (folder, thousands) => {
  const path = join(folder, "data.parquet")
  return Effect.as(runScript("write_parquet.py", { path, rows: 1000 * thousands }), path)
}

const formats: Readonly<Record<string, Write>> = {
  "JSON Lines": asJson("", "\n", "\n"),
  "One array": asJson("[", ",", "]"),
  ...(hasPython && { "Parquet, one row group": asParquet })
}
const rounds = 3

const measure = Effect.fnUntraced(function* (format: string, thousands: number) {
  const path = yield* formats[format]!(yield* temporaryFolder, thousands)
  const results = yield* Effect.replicateEffect(inChild("readData", path), rounds)
  const seconds = medianOf(results, (result) => result.seconds).toFixed(2)
  return [format, mebibytes(statSync(path).size), seconds, mebibytes(medianOf(results, ({ peakBytes }) => peakBytes))]
}, Effect.scoped)

export const data: Effect.Effect<void, ChildFailed> = Effect.gen(function* () {
  if (!hasPython) yield* Effect.logWarning("Parquet is left out: pyarrow writes it, and ORACLE_PYTHON names no Python.")
  const rows = yield* Effect.all(Object.keys(formats).flatMap((format) => [measure(format, 20), measure(format, 200)]))
  yield* Console.log(`## Data files\n\nFigures are medians; rounds: ${rounds}.\n`)
  yield* printTable(["Format", "File, MiB", "Seconds", "Peak RSS, MiB"], rows)
})

export const tasks: Effect.Effect<void, ChildFailed> = Effect.gen(function* () {
  const rows = yield* Effect.forEach([10_000, 100_000], (count) =>
    Effect.map(Effect.replicateEffect(inChild("startTasks", count), rounds), (results) => [
      count,
      medianOf(results, ({ reading }) => reading).toFixed(2),
      medianOf(results, ({ starting }) => starting).toFixed(2)
    ])
  )
  yield* Console.log(`## Tasks from a file\n\nFigures are medians; rounds: ${rounds}.\n`)
  yield* printTable(["Tasks", "Reading, seconds", "From then to the first step's end"], rows)
})
