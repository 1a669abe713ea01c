/** A Parquet file's rows, as the JSON that they were made from. */
import { type InputError, Json } from "@effect-grpo/core"
import { messageOf, systemWords } from "@effect-grpo/core/internal"
import { Predicate, Result, Stream } from "effect"
import { parquetMetadataAsync, parquetSchema, type SchemaElement } from "hyparquet"
import { assembleColumn } from "hyparquet/src/assemble.js"
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js"
import { getTreePath, isFlatColumn } from "hyparquet/src/schema.js"
import { readSync } from "node:fs"
import { open } from "node:fs/promises"
import { type ReadBytes, rowsOfColumn } from "./parquetColumn.ts"
import { type FileRecord, mostRowCharacters, rowTooLong, unreadable } from "./record.ts"

/** JSON stays text until its row is known to be within the limit. */
const parsers = { ...DEFAULT_PARSERS, jsonFromBytes: (bytes: Uint8Array) => DEFAULT_PARSERS.stringFromBytes(bytes) }

/** The column's type says whether a number was written `2` or `2.0`. */
const leafOf = (value: unknown, { converted_type, type }: SchemaElement): unknown => {
  if (converted_type === "JSON" && Predicate.isString(value)) return Result.getOrThrow(Json.parse(value))
  const isFloat = type === "DOUBLE" || type === "FLOAT"
  return isFloat && Number.isSafeInteger(value) ? new Json.Numeral((value as number).toFixed(1)) : value
}

const toJson = (value: unknown): Json.Json => {
  if (Predicate.isBigInt(value)) return Result.getOrThrow(Json.parse(String(value)))
  if (Predicate.isNumber(value)) return Number.isFinite(value) ? value : null
  if (Predicate.isDate(value)) return value.toJSON()
  if (Array.isArray(value)) return value.map(toJson)
  if (!Predicate.isObject(value) || Json.isObject(value) || value instanceof Json.Numeral)
    return (value ?? null) as Json.Json
  return new Map(Object.entries(value).map(([key, item]) => [key, toJson(item)]))
}

async function* recordsOf(path: string, place: { row: number }): AsyncGenerator<FileRecord> {
  // It starts WebAssembly, which a process under `ulimit -v` may not be able to.
  const { compressors } = await import("hyparquet-compressors")
  await using file = await open(path)
  const { size } = await file.stat()
  const read: ReadBytes = (start, length) => {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, size - start)))
    readSync(file.fd, bytes, { position: start })
    return bytes.buffer
  }
  const whole = { byteLength: size, slice: (start: number, end = size) => read(start, end - start) }
  const metadata = await parquetMetadataAsync(whole, { geoparquet: false })
  const tree = parquetSchema(metadata)
  for (const group of metadata.row_groups) {
    const leaves = group.columns.map(({ meta_data }) => {
      const { codec, path_in_schema: pathInSchema, type } = meta_data!
      const schemaPath = getTreePath(tree, pathInSchema)
      const { element } = schemaPath.at(-1)!
      const decoder = { pathInSchema, type, element, schemaPath, codec, parsers, compressors }
      return { name: pathInSchema.join("."), element, rows: rowsOfColumn(read, meta_data!, decoder) }
    })
    for (let left = group.num_rows; left > 0; left--) {
      place.row++
      let characters = 0
      const cells = new Map(
        leaves.map(({ element, name, rows }) => {
          const next = rows.next()
          if (next.done) throw new Error(`the column ${name} ends early`)
          if ((characters += next.value.characters) > mostRowCharacters) throw new Error(rowTooLong)
          return [name, { ...next.value, data: [Array.from(next.value.data[0]!, (one) => leafOf(one, element))] }]
        })
      )
      const columns = tree.children.map((column): [string, Json.Json] => {
        const { name } = column.element
        const values = isFlatColumn([tree, column])
          ? cells.get(name)!.data[0]!
          : assembleColumn(column, cells, parsers, 0, 1)
        return [name, toJson(values[0])]
      })
      yield { source: `${path}, row ${place.row}`, fields: new Map(columns) }
    }
  }
}

export const parquetRecords = (path: string): Stream.Stream<FileRecord, InputError> =>
  Stream.suspend(() => {
    const place = { row: 0 }
    return Stream.fromAsyncIterable(recordsOf(path, place), (error) => {
      const text = messageOf(error).replace(/\.$/, "")
      return unreadable(place.row > 0 ? `${path}, row ${place.row}` : path, systemWords(text) ?? text)
    })
  })
