import { Console, type Effect } from "effect"

export const median = (values: ReadonlyArray<number>): number => {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
}

/** The median of one figure over the rounds. */
export const medianOf = <Round>(rounds: ReadonlyArray<Round>, figure: (round: Round) => number): number =>
  median(rounds.map(figure))

export const mebibytes = (bytes: number): number => Math.round(bytes / 2 ** 20)

export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`

type Cells = ReadonlyArray<string | number>

const row = (cells: Cells): string => `| ${cells.join(" | ")} |`

/** A row of a Markdown table. */
export const printRow = (cells: Cells): Effect.Effect<void> => Console.log(row(cells))

/** A Markdown table with a column of names and then columns of figures. */
export const formatTable = (header: Cells, rows: ReadonlyArray<Cells>): string =>
  [row(header), `|---|${"--:|".repeat(header.length - 1)}`, ...rows.map(row), ""].join("\n")

export const printTable = (header: Cells, rows: ReadonlyArray<Cells>): Effect.Effect<void> =>
  Console.log(formatTable(header, rows))
