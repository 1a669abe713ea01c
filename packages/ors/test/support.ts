import { Effect, Layer, Schedule } from "effect"
import { Json } from "effect-grpo"
import { type Credentials, Endpoint, OpenReward } from "effect-grpo/ors"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"

export const call = (name: string, args: Record<string, unknown> = {}) => ({ name, arguments: Json.object(args) })

export const names = (tools: ReadonlyArray<{ readonly name: string }>) => tools.map(({ name }) => name)

export const openReward = (url: string, options: OpenReward.Options = {}, credentials: Credentials = {}) =>
  OpenReward.layer(options).pipe(Layer.provide(Endpoint.layerUrl(url, credentials)))

export const until = (holds: () => boolean) =>
  Effect.sync(holds).pipe(
    Effect.repeat({ until: (held) => held, schedule: Schedule.spaced(5) }),
    Effect.timeout(10_000)
  )

export type Handler = (response: ServerResponse, request: IncomingMessage) => void
type Script = Record<string, string | Handler>

export const sse = (body: string) => (response: ServerResponse) =>
  void response.writeHead(200, { "content-type": "text/event-stream" }).end(body)

const ordinary: Script = {
  "/list_environments": '["env"]',
  "/create_session": sse("event: task_id\r\ndata: s1\r\n\r\nevent: end\r\ndata: \r\n\r\n"),
  "/env/prompt": '[{"type":"text","text":"Go."}]',
  "/env/task_tools": '{"tools":[{"name":"t","description":"","input_schema":null}]}'
}

/** A loopback server that answers each path as scripted, for what our own server would never send. */
export const scripted = Effect.fnUntraced(function* (script: Script) {
  const seen: Array<{ path: string; headers: IncomingMessage["headers"]; body: string }> = []
  const server = createServer(async (request, response) => {
    const path = request.url!
    seen.push({ path, headers: request.headers, body: await text(request) })
    const answer = script[path] ?? ordinary[path] ?? "{}"
    if (typeof answer === "string") response.end(answer)
    else answer(response, request)
  })
  yield* Effect.acquireRelease(
    Effect.callback<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { url, seen, paths: () => seen.map(({ path }) => path) }
})
