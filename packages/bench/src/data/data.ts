/** Whether reading a data file takes time in proportion to its size, and memory that does not depend on it. */
import { Console, Effect } from "effect"
import { appendFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { type ChildFailed, inChild } from "../children.ts"
import { mebibytes, medianOf, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"

const row = JSON.stringify({
  messages: [
    { role: "user", content: "Is it raining in Tromsø? ".repeat(40) },
    { role: "assistant", tool_calls: [{ function: { name: "weather", arguments: '{"city": "Tromsø"}' } }] },
    { role: "tool", name: "weather", content: "Light rain, 4 °C.\n".repeat(40) }
  ]
})

const layouts = { "JSON Lines": ["", "\n", "\n"], "One array": ["[", ",", "]"] } as const
const rounds = 3

const measure = Effect.fnUntraced(function* (layout: keyof typeof layouts, thousands: number) {
  const path = join(yield* temporaryFolder, "data.json")
  const [start, between, end] = layouts[layout]
  appendFileSync(path, start + row)
  for (let written = 0; written < thousands; written++) appendFileSync(path, (between + row).repeat(1000))
  appendFileSync(path, end)
  const results = yield* Effect.replicateEffect(inChild("readData", path), rounds)
  const seconds = medianOf(results, (result) => result.seconds).toFixed(2)
  return [layout, mebibytes(statSync(path).size), seconds, mebibytes(medianOf(results, ({ peakBytes }) => peakBytes))]
}, Effect.scoped)

export const data: Effect.Effect<void, ChildFailed> = Effect.gen(function* () {
  const rows = yield* Effect.all(
    (["JSON Lines", "One array"] as const).flatMap((layout) => [measure(layout, 20), measure(layout, 200)])
  )
  yield* Console.log(`## Data files\n\nFigures are medians; rounds: ${rounds}.\n`)
  yield* printTable(["Layout", "File, MiB", "Seconds", "Peak RSS, MiB"], rows)
})
