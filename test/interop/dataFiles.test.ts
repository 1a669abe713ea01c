/** Rows that have been through `datasets` and pyarrow read as the original rows do. */
import { expect, it } from "@effect/vitest"
import { Effect, Stream, Struct } from "effect"
import { Json } from "effect-grpo"
import { DataFile } from "effect-grpo/train"
import { readFileSync, statSync, writeFileSync } from "node:fs"
import { logsOf } from "../../packages/train/test/support.ts"
import { newPath } from "../support/cli.ts"
import { otherLayouts } from "../support/layouts.ts"
import { oracle } from "../support/oracle.ts"
import { seeded } from "../support/random.ts"

/** The rows as text, in which key order and the spelling of numbers count, and the warnings. */
const read = (path: string) =>
  Stream.runCollect(Stream.map(DataFile.sftRows(path), (row) => Json.stringify(Struct.omit(row, ["source"])))).pipe(
    logsOf
  )

interface Saving {
  readonly rows: ReadonlyArray<object>
  readonly name: string
  readonly writer: "datasets" | "pyarrow"
  readonly options?: object
}

const save = (savings: ReadonlyArray<Saving>) => {
  const cases = savings.map((one) => ({ ...one, rows: JSON.stringify(one.rows), path: newPath(one.name) }))
  return Effect.as(
    Effect.promise(() => oracle("data_save.py", cases)),
    cases.map(({ path }) => path)
  )
}

const expectUnchanged = Effect.fnUntraced(function* (savings: ReadonlyArray<Saving>) {
  const paths = yield* save(savings)
  for (const [at, { rows, ...how }] of savings.entries()) {
    const original = newPath("original.json")
    writeFileSync(original, JSON.stringify(rows))
    expect({ how, read: yield* read(paths[at]!) }).toEqual({ how, read: [(yield* read(original))[0], []] })
  }
  return paths
})

const calling = (name: string, properties: object, values: object) => ({
  messages: [
    { role: "user", content: "Go." },
    { role: "assistant", content: "", tool_calls: [{ type: "function", function: { name, arguments: values } }] }
  ],
  tools: [{ type: "function", function: { name, description: "", parameters: { type: "object", properties } } }]
})

it.live("one tool's keys do not pad another's, and a null that a schema allows stays", () =>
  Effect.gen(function* () {
    const rows = [
      calling("stock", { item: { type: "string" }, n: { type: "integer" } }, { item: "nail", n: 2 }),
      calling("route", { city: { type: "string", description: "To." } }, { city: "Oslo" }),
      calling("weigh", { n: { type: "number" }, unit: { type: "string", nullable: true } }, { n: 0.5, unit: null })
    ]
    const [path] = yield* expectUnchanged([
      { rows, name: "a.jsonl", writer: "datasets" },
      { rows, name: "a.jsonl.gz", writer: "datasets" },
      { rows, name: "a.parquet", writer: "datasets" },
      { rows, name: "a.parquet", writer: "datasets", options: { on_mixed_types: "use_json" } },
      { rows, name: "a.parquet", writer: "pyarrow" }
    ])
    expect(readFileSync(path!, "utf8")).toContain('"city":null')
  })
)

it.live("each layout reads the same from Parquet", () =>
  expectUnchanged(
    otherLayouts.map(({ row }) => ({
      rows: [row],
      name: "a.parquet",
      writer: "datasets",
      options: { on_mixed_types: "use_json" }
    }))
  )
)

it.live("conversations survive any codec, page size, encoding and row group", () => {
  const random = seeded(4)
  const text = () => random.pick(["a\r\nb", "😀é", '"\\', "{}"]).repeat(random.pick([0, 1, 3, 500]))
  const exchange = () => [
    { role: "user", content: text() },
    { role: "assistant", content: text(), weight: random.int(0, 1) }
  ]
  const row = () => ({
    messages: Array.from({ length: random.int(0, 5) }, exchange).flat(),
    system: random.pick([null, text()]),
    tools: random.pick([null, [], [{ name: text() }]]),
    tokens: random.pick([null, null, [1, 2 ** 31]]),
    mask: [0, 1]
  })
  return expectUnchanged(
    Array.from({ length: 40 }, () => ({
      rows: Array.from({ length: random.pick([1, 7, 300]) }, row).map((one) =>
        one.tokens ? { ...one, messages: null, system: null, tools: null } : { ...one, mask: null }
      ),
      name: "a.parquet",
      writer: "pyarrow",
      options: {
        compression: random.pick(["none", "snappy", "gzip", "zstd", "brotli", "lz4"]),
        data_page_version: random.pick(["1.0", "2.0"]),
        data_page_size: random.pick([64, 2 ** 20]),
        write_batch_size: random.pick([3, 1024]),
        row_group_size: random.pick([2, 100, null]),
        use_dictionary: random.pick([true, false]),
        use_compliant_nested_type: random.pick([true, false])
      }
    }))
  )
})

it.live("a small file that unpacks past the row limit is refused, and so is one that is cut off anywhere", () =>
  Effect.gen(function* () {
    const [long, whole] = yield* save([
      {
        rows: [{ text: "ok" }, { text: "x".repeat(2 ** 26 + 1) }],
        name: "a.parquet",
        writer: "pyarrow",
        options: { compression: "zstd" }
      },
      { rows: [calling("f", { a: { type: "string" } }, { a: "b" })], name: "a.parquet", writer: "pyarrow" }
    ])
    expect(statSync(long!).size).toBeLessThan(10_000)
    expect((yield* Effect.flip(read(long!))).message).toContain("row 2: the row is longer than 67108864 characters")

    const bytes = readFileSync(whole!)
    for (let length = 0; length < bytes.length; length += 7) {
      writeFileSync(whole!, bytes.subarray(0, length))
      expect((yield* Effect.flip(read(whole!))).message).toContain(`Cannot read ${whole}`)
    }
  })
)
