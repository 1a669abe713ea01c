import { createReadStream, existsSync } from "node:fs"

type OnLine = (line: string, bytes: { readonly start: number; readonly end: number }) => void

/** Reads a log that is still growing. Each call gives the whole lines that have come since the last. */
export const lineReader = (path: string): ((onLine: OnLine, signal: AbortSignal) => Promise<void>) => {
  let start = 0
  return async (onLine, signal) => {
    if (!existsSync(path)) return
    let pending: Array<Buffer> = []
    for await (const chunk of createReadStream(path, {
      start,
      signal,
      highWaterMark: 2 ** 20
    }) as AsyncIterable<Buffer>) {
      let from = 0
      for (let end; (end = chunk.indexOf("\n", from) + 1) > 0; from = end) {
        const bytes = Buffer.concat([...pending, chunk.subarray(from, end)])
        pending = []
        start += bytes.length
        const line = bytes.toString().trim()
        if (line !== "") onLine(line, { start: start - bytes.length, end: start })
      }
      pending.push(chunk.subarray(from))
    }
  }
}
