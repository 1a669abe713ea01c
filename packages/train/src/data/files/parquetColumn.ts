/**
 * One leaf column of a row group, a row at a time. hyparquet's own readers hold a whole group, and pyarrow by default
 * puts a million rows in one, so its decoders are called here page by page.
 */
import type { AsyncPages, ColumnDecoder } from "hyparquet/src/types.js"
import type { ColumnMetaData } from "hyparquet"
import { parquetHeader, readPage } from "hyparquet/src/column.js"
import { convert } from "hyparquet/src/convert.js"
import { getMaxDefinitionLevel, isFlatColumn } from "hyparquet/src/schema.js"
import { Predicate } from "effect"
import { mostRowCharacters, rowTooLong } from "./record.ts"

/** Fewer bytes than asked for where the file ends. */
export type ReadBytes = (start: number, length: number) => ArrayBuffer

const mostPageBytes = 2 ** 28

/** A header holds its page's least and greatest value, which writers cut or leave out well below this. */
const mostHeaderBytes = 2 ** 16

interface Page {
  /** Without the nulls. */
  readonly values: ArrayLike<unknown>
  readonly definitionLevels: ArrayLike<number>
  /** 0 starts a row. Empty for a column that is in no list. */
  readonly repetitionLevels: ArrayLike<number>
}

function* pagesOf(read: ReadBytes, chunk: ColumnMetaData, decoder: ColumnDecoder): Generator<Page> {
  let at = Number(chunk.dictionary_page_offset || chunk.data_page_offset)
  const end = at + Number(chunk.total_compressed_size)
  let dictionary: ReturnType<typeof convert> | undefined
  while (at < end) {
    const start = { view: new DataView(read(at, Math.min(end - at, mostHeaderBytes))), offset: 0 }
    const header = parquetHeader(start)
    const { num_values } = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header!
    if (Math.max(header.uncompressed_page_size, header.compressed_page_size, 8 * num_values) > mostPageBytes)
      throw new Error(`a page of ${chunk.path_in_schema[0]} unpacks to more than ${mostPageBytes} bytes`)
    const body = { view: new DataView(read(at + start.offset, header.compressed_page_size)), offset: 0 }
    at += start.offset + header.compressed_page_size
    const { data = [], definitionLevels = [], repetitionLevels = [] } = readPage(body, header, decoder, dictionary, 0)
    if (header.type === "DICTIONARY_PAGE") dictionary = convert(data, decoder)
    else yield { values: data, definitionLevels, repetitionLevels }
  }
}

/** One row's share of a column. */
export interface Cells extends AsyncPages {
  readonly characters: number
}

const lengthOf = (value: unknown): number => (Predicate.isString(value) ? value.length : 1)

export function* rowsOfColumn(read: ReadBytes, chunk: ColumnMetaData, decoder: ColumnDecoder): Generator<Cells> {
  // A page of a flat column has its nulls among the values, and comes without levels.
  const defined = isFlatColumn(decoder.schemaPath) ? undefined : getMaxDefinitionLevel(decoder.schemaPath)
  const empty = () => ({ values: [] as Array<unknown>, levels: [] as Array<number>, repeats: [] as Array<number> })
  let [row, characters] = [empty(), 0]
  const finish = (): Cells => {
    const levels = { definitionLevels: Uint8Array.from(row.levels), repetitionLevels: Uint8Array.from(row.repeats) }
    const cells = { ...levels, data: [row.values], skipped: 0, characters }
    ;[row, characters] = [empty(), 0]
    return cells
  }
  for (const { definitionLevels, repetitionLevels, values } of pagesOf(read, chunk, decoder)) {
    for (let entry = 0, next = 0; entry < (definitionLevels.length || values.length); entry++) {
      if (!repetitionLevels[entry] && row.levels.length > 0) yield finish()
      const level = definitionLevels[entry] ?? defined
      row.levels.push(level ?? 0)
      row.repeats.push(repetitionLevels[entry] ?? 0)
      if (level === defined) row.values.push(values[next++])
      // In JSON, a value also takes a comma.
      characters += 1 + (level === defined ? lengthOf(row.values.at(-1)) : 1)
      if (characters > mostRowCharacters) throw new Error(rowTooLong)
    }
  }
  if (row.levels.length > 0) yield finish()
}
