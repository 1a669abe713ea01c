import { request as send } from "node:http"
import { buffer } from "node:stream/consumers"
import { setImmediate, setTimeout } from "node:timers/promises"
import { listen } from "../../packages/ors/test/support.ts"
import { seeded } from "./random.ts"

/** A loopback proxy to `upstream` that spoils a `share` of the requests, and counts each kind of fault. */
export const badNetwork = (upstream: string, seed: number, share: number) => {
  const random = seeded(seed)
  const kinds = ["429", "503", "503 after acting", "cut before acting", "cut", "cut", "clean cut", "delayed"]
  const faults = Object.fromEntries(kinds.map((kind) => [kind, 0]))

  const url = listen(async ({ headers, method, url: path }, body, response) => {
    const fault = random.next() < share ? random.pick(kinds) : undefined
    if (fault) faults[fault]++
    if (fault === "429") return response.writeHead(429).end()
    if (fault === "503") return response.writeHead(503, { "retry-after": "0" }).end()
    if (fault === "cut before acting") return response.destroy()
    if (fault === "delayed") await setTimeout(random.int(1, 80))

    const answer = await new Promise((resolve, reject) => {
      send(upstream + path, { method, headers }, resolve)
        .on("error", reject)
        .end(body)
    })
    const bytes = await buffer(answer)
    if (fault === "503 after acting") return response.writeHead(503).end()
    const type = answer.headers["content-type"]
    const end = fault?.endsWith("cut") ? random.int(0, bytes.length - 1) : bytes.length
    response.writeHead(answer.statusCode, { "content-type": type })
    for (let at = 0, next; at < end; at = next) {
      next = Math.min(end, at + random.int(1, Math.ceil(bytes.length / 2)))
      response.write(bytes.subarray(at, next))
      await setImmediate()
    }
    // Only a stream of events can stop early and still be well-formed HTTP.
    const clean = end === bytes.length || (fault === "clean cut" && type.includes("event-stream"))
    return clean ? response.end() : response.destroy()
  })
  return { url, faults }
}
