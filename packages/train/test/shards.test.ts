import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { DataFile } from "effect-grpo/train"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { gzipSync } from "node:zlib"
import { logsOf, temporaryFolder } from "./support.ts"

const row = (id: number) => `{"tokens":[${id},1],"mask":[0,1]}\n`

/** The first token of each row, and the warnings. */
const read = Effect.fnUntraced(function* (files: Record<string, string | Uint8Array>, path = "", options = {}) {
  const folder = yield* temporaryFolder
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), contents)
  }
  const [rows, logs] = yield* logsOf(Stream.runCollect(DataFile.sftRows(join(folder, path), options)))
  return [rows.map(({ tokens }) => tokens[0]), logs.map((line) => line.replace(folder, "DIR"))]
})

it.effect("shards are read in the order of their numbers, packed or not, without what describes them", () =>
  Effect.gen(function* () {
    const files = {
      "part-10.jsonl": row(4),
      "part-2.jsonl.gz": Buffer.concat([gzipSync(row(2)), gzipSync(row(3))]),
      "part-1.json": `[${row(1)}]`,
      "README.md": "# Rows",
      "dataset_info.json": "{}",
      ".cache/x.json": "{}"
    }
    expect(yield* read(files)).toEqual([[1, 2, 3, 4], []])
  })
)

it.effect("of several splits one is read, and the rest are named", () =>
  Effect.gen(function* () {
    const files = { "data/train-0.jsonl": row(1), "data/test-0.jsonl": row(2), "notes.csv": "" }
    expect(yield* read(files)).toEqual([
      [1],
      ["DIR: reading data/train-0.jsonl, and not data/test-0.jsonl, notes.csv."]
    ])
    expect((yield* read(files, "", { split: "eval" }))[0]).toEqual([2])
    expect((yield* read({ ...files, "data/validation-0.jsonl": row(3) }, "", { split: "eval" }))[0]).toEqual([3])
  })
)

const member = gzipSync("x".repeat(2 ** 24))

it.effect.each<[string, Record<string, string | Uint8Array>, string]>([
  ["", { "a.arrow": "" }, "has no JSON Lines, JSON, CSV or Parquet file, only a.arrow"],
  ["", { "test.jsonl": row(1), "dev.jsonl": row(2) }, "it has several splits, and none named train"],
  ["", { "a.jsonl": row(1), "b.jsonl": `${row(2)}{}` }, "b.jsonl, line 2: the row has no keys"],
  ["a.jsonl.gz", { "a.jsonl.gz": gzipSync(row(1)).subarray(0, -6) }, "it is not a whole gzip file"],
  ["a.parquet", { "a.parquet": row(1) }, "Cannot read"],
  ["a.parquet", { "a.parquet": "" }, "Cannot read"],
  // A row of 16 GiB.
  [
    "a.jsonl.gz",
    { "a.jsonl.gz": Buffer.concat([gzipSync('{"text":"'), ...Array.from({ length: 1024 }, () => member)]) },
    "line 1: the row is longer than 67108864 characters"
  ]
])("what is wrong with data set %# is named", ([path, files, says]) =>
  Effect.map(Effect.flip(read(files, path)), ({ message }) => expect(message).toContain(says))
)
