import { Effect, Layer, Logger, Schedule } from "effect"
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

/** Serves on a free loopback port until the scope closes, and gives the URL. */
export const listen = Effect.fnUntraced(function* (
  handle: (request: IncomingMessage, body: string, response: ServerResponse) => unknown
) {
  const server = createServer((request, response) => {
    text(request).then(
      (body) => handle(request, body, response),
      () => response.destroy()
    )
  })
  yield* Effect.acquireRelease(
    Effect.callback<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
})

/** A loopback server that answers each path as scripted, for what our own server would never send. */
export const scripted = Effect.fnUntraced(function* (script: Script) {
  const seen: Array<{ path: string; headers: IncomingMessage["headers"]; body: string }> = []
  const url = yield* listen((request, body, response) => {
    const path = request.url!
    seen.push({ path, headers: request.headers, body })
    const answer = script[path] ?? ordinary[path] ?? "{}"
    if (typeof answer === "string") response.end(answer)
    else answer(response, request)
  })
  return { url, seen, paths: () => seen.map(({ path }) => path) }
})

export const refuse =
  (status: number, detail = "", headers = {}): Handler =>
  (response) =>
    void response.writeHead(status, headers).end(JSON.stringify({ detail }))

/** Gives each answer once, and then the last again. */
export const inTurn = (...answers: Array<string | Handler>): Handler => {
  let asked = 0
  return (response, request) => {
    const answer = answers[Math.min(asked++, answers.length - 1)]!
    return typeof answer === "string" ? void response.end(answer) : answer(response, request)
  }
}

export const captureLog = () => {
  const lines: Array<string> = []
  return { lines, layer: Logger.layer([Logger.make(({ message }) => lines.push(String(message)))]) }
}
