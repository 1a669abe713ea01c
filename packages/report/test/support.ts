import { once } from "node:events"
import { readFileSync } from "node:fs"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"

/** A server on loopback that records its requests. `answer` gives a status and a body, or nothing to hang. */
export const listen = async (answer = (_path: string): [number, unknown] | undefined => [200, {}]) => {
  const requests: Array<{ path: string; body: Buffer; authorization?: string; status?: number }> = []
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    const [status, reply] = answer(request.url!) ?? []
    requests.push({ path: request.url!, body, authorization: request.headers.authorization, status })
    if (status) response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply))
  }).listen(0, "127.0.0.1")
  await once(server, "listening")
  const close = async () => {
    server.close().closeAllConnections()
    await once(server, "close")
  }
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close }
}

/** What a report gives its script. */
export const contentsOf = (path: string) =>
  JSON.parse(/<script id="runs"[^>]*>(.*?)<\/script>/s.exec(readFileSync(path, "utf8"))![1]!)
