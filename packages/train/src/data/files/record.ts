import { InputError, type Json } from "@effect-grpo/core"

/** A row as its file holds it, before its layout is known. */
export interface FileRecord {
  /** The file, and the line or row there. */
  readonly source: string
  readonly fields: Json.JsonObject
}

export const mostRowCharacters = 2 ** 26

export const rowTooLong = `the row is longer than ${mostRowCharacters} characters`

export const unreadable = (path: string, reason: string): InputError =>
  new InputError({
    message: `Cannot read ${path}: ${reason}.`,
    remedy: "Give the path of a whole JSON Lines, JSON, CSV or Parquet file, or of a folder of them."
  })
