/** `simple_python` of the Berkeley Function Calling Leaderboard (Apache 2.0), from the package `bfcl-eval`. */
import { Json } from "@effect-grpo/core"
import { Effect, Random } from "effect"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"

interface Entry {
  readonly id: string
  readonly question: readonly [readonly [{ readonly content: string }]]
  readonly function: readonly [{ readonly name: string; readonly parameters: { readonly properties: object } }]
}

const heldOutTasks = 100

const ask = (question: string, name: string, parameters: ReadonlyArray<string>): object => ({
  role: "user",
  content: `${question}\nFunction: ${name}(${parameters.join(", ")})`
})

/**
 * Without an example, SmolLM2-135M hardly ever writes a call. With one, but no signature beside each question, it learns
 * to repeat the example's arguments.
 */
const promptOf = ({ function: [{ name, parameters }], question: [[{ content }]] }: Entry): ReadonlyArray<object> => [
  ask("What is the weather in Oslo for the next 3 days?", "get_weather", ["city", "days"]),
  { role: "assistant", tool_calls: [{ name: "get_weather", arguments: { city: "Oslo", days: 3 } }] },
  ask(content, name, Object.keys(parameters.properties))
]

/** As the leaderboard offers its functions to models that take JSON Schema. */
const jsonTypes: Readonly<Record<string, string>> = { dict: "object", float: "number", tuple: "array", any: "string" }

const withJsonTypes = (key: string, value: unknown): unknown =>
  key === "type" && typeof value === "string" ? (jsonTypes[value] ?? value) : value

/** Writes `train.jsonl` and `held-out.jsonl`, which have no function's name in common. */
export const writeTasks = Effect.fnUntraced(function* (home: string, folder: string) {
  const lines = readFileSync(join(home, "bfcl_eval/data/BFCL_v4_simple_python.json"), "utf8").trim().split("\n")
  const entries = lines.map((line) => JSON.parse(line, withJsonTypes) as Entry)
  const byName = Map.groupBy(entries, (entry) => entry.function[0].name)
  const heldOut = new Set<Entry>()
  for (const own of yield* Random.withSeed(Random.shuffle(byName.values()), "bfcl"))
    if (heldOut.size + own.length <= heldOutTasks) own.forEach((entry) => heldOut.add(entry))
  const write = (name: string, some: ReadonlyArray<Entry>): void =>
    writeFileSync(
      join(folder, name),
      some.map((entry) => Json.stringify({ id: entry.id, prompt: promptOf(entry), tools: entry.function })).join("\n")
    )
  write(
    "train.jsonl",
    entries.filter((entry) => !heldOut.has(entry))
  )
  write("held-out.jsonl", [...heldOut])
})
