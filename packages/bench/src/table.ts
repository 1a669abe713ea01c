import { Console, type Effect } from "effect"

export const median = (values: ReadonlyArray<number>): number => values.toSorted((a, b) => a - b)[values.length >> 1]!

/** A row of a Markdown table. */
export const printRow = (cells: ReadonlyArray<string | number>): Effect.Effect<void> =>
  Console.log(`| ${cells.join(" | ")} |`)
