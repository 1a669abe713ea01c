/** What a text file's first bytes say about it. */

const startsWith = (bytes: Uint8Array, prefix: ReadonlyArray<number>): boolean =>
  prefix.every((byte, at) => bytes[at] === byte)

/** By its byte-order mark. Without one, by the zero byte that UTF-16 puts beside an ASCII character. */
export const encodingOf = (bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" => {
  if (startsWith(bytes, [0xff, 0xfe]) || bytes[1] === 0) return "utf-16le"
  return startsWith(bytes, [0xfe, 0xff]) || bytes[0] === 0 ? "utf-16be" : "utf-8"
}

const signatures: ReadonlyArray<readonly [kind: string, prefix: ReadonlyArray<number>]> = [
  ["compressed with gzip", [0x1f, 0x8b]],
  ["compressed with zstd", [0x28, 0xb5, 0x2f, 0xfd]],
  ["a ZIP archive", [0x50, 0x4b, 3, 4]],
  ["a Parquet file", [0x50, 0x41, 0x52, 0x31]],
  ["in UTF-32", [0xff, 0xfe, 0, 0]],
  ["in UTF-32", [0, 0, 0xfe, 0xff]]
]

/** What the file is, if it is of a common kind that `encodingOf` does not cover. */
export const notText = (bytes: Uint8Array): string | undefined =>
  signatures.find(([, prefix]) => startsWith(bytes, prefix))?.[0]
