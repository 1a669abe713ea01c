/**
 * Finds the rows in text that arrives in pieces, and holds only the one that it is in. The text is JSON values one after
 * another, each on one line or indented over several, or a single array of them. It leaves parsing to the caller.
 */
import { mostRowCharacters, rowTooLong } from "./record.ts"

/** A row's text, or what is wrong with the file there. `line` is where it starts, from 1. */
export type Found = { readonly line: number } & ({ readonly text: string } | { readonly problem: string })

const isBlank = (character: string): boolean =>
  character === " " || character === "\n" || character === "\r" || character === "\t" || character === "\uFEFF"

export class RowSplitter {
  #layout: "unknown" | "rows" | "array" | "closed array" = "unknown"
  #line = 1
  #previous = ""
  #row: { readonly line: number; text: string; depth: number; inString: boolean; isEscaped: boolean } | undefined

  push(chunk: string): ReadonlyArray<Found> {
    const found: Array<Found> = []
    let from = 0
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk[at]!
      if (this.#row && this.#endsBefore(character)) {
        found.push({ line: this.#row.line, text: this.#row.text + chunk.slice(from, at) })
        this.#row = undefined
      }
      if (this.#row === undefined && this.#startsRow(character)) {
        if (this.#layout === "closed array") return [...found, { line: this.#line, problem: "text follows the array" }]
        this.#row = { line: this.#line, text: "", depth: 0, inString: false, isEscaped: false }
        from = at
      }
      this.#track(character)
    }
    if (this.#row === undefined) return found
    this.#row.text += chunk.slice(from)
    if (this.#row.text.length <= mostRowCharacters) return found
    return [...found, { line: this.#row.line, problem: rowTooLong }]
  }

  end(): ReadonlyArray<Found> {
    if (this.#layout !== "array") return this.#row ? [{ line: this.#row.line, text: this.#row.text }] : []
    return [{ line: this.#row?.line ?? this.#line, problem: "the file ends before its array is closed" }]
  }

  #endsBefore(character: string): boolean {
    const { depth, inString } = this.#row!
    // No string holds a line break, so a row that is cut off does not swallow those after it.
    if (inString) return character === "\n"
    if (this.#layout === "array") return depth <= 0 && (character === "," || character === "]")
    return depth > 0 ? character === "{" && this.#previous === "\n" : character === "\n" || character === "\r"
  }

  #startsRow(character: string): boolean {
    if (isBlank(character)) return false
    if (this.#layout === "unknown") {
      this.#layout = character === "[" ? "array" : "rows"
      return this.#layout === "rows"
    }
    if (this.#layout !== "array") return true
    if (character === "]") this.#layout = "closed array"
    return character !== "," && character !== "]"
  }

  #track(character: string): void {
    if (character === "\r" || (character === "\n" && this.#previous !== "\r")) this.#line++
    this.#previous = character
    const row = this.#row
    if (row === undefined) return
    if (row.isEscaped) row.isEscaped = false
    else if (character === '"') row.inString = !row.inString
    else if (row.inString) row.isEscaped = character === "\\"
    else if (character === "{" || character === "[") row.depth++
    else if (character === "}" || character === "]") row.depth--
  }
}
