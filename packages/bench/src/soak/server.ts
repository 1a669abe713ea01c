/**
 * An ORS server that goes wrong at random. It offers `work`, grades a reply of "yes" with 1, and names the session in
 * its prompt. It is also an OpenAI-compatible model that calls `work` and then says "yes".
 */
import { Effect, Random, type Scope } from "effect"
import { once } from "node:events"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"

const anyRequest = ["429", "503", "starting", "restart"] as const
const ofCalls = ["stall", "raise", "bad reward"] as const
export type Fault = (typeof anyRequest)[number] | (typeof ofCalls)[number]

export interface Options {
  readonly tasks: number
  /** The share of a session's requests that go wrong. */
  readonly share: number
  readonly resultLength: number
}

export interface SoakServer {
  readonly url: string
  readonly faults: Readonly<Partial<Record<Fault, number>>>
  readonly open: ReadonlySet<string>
  /** The sessions whose grader failed, or which were given a reward that is no number. */
  readonly spoiled: ReadonlySet<string>
}

const tools = { tools: [{ name: "work" }, { name: "grade" }], terminal_tool: { name: "grade", arg: "reply" } }

const event = (name: string, data: string): string => `event: ${name}\ndata: ${data}\n\n`

const result = (said: string, reward: string, finished: boolean): string =>
  event("end", `{"ok":true,"output":{"blocks":[{"text":"${said}"}],"reward":${reward},"finished":${finished}}}`)

const completion = (body: string): unknown => {
  const call = { id: "a", type: "function", function: { name: "work", arguments: "{}" } }
  const hasWorked = (JSON.parse(body) as { readonly messages: Array<unknown> }).messages.length > 1
  return { choices: [{ message: { role: "assistant", ...(hasWorked ? { content: "yes" } : { tool_calls: [call] }) } }] }
}

/** It draws from the program's `Random`, and lasts until the scope closes. */
export const soakServer = Effect.fnUntraced(function* ({
  resultLength,
  share,
  tasks
}: Options): Effect.fn.Return<SoakServer, never, Scope.Scope> {
  const random = yield* Random.Random
  const pick = <A>(items: ReadonlyArray<A>): A => items[Math.floor(random.nextDoubleUnsafe() * items.length)]!
  const [open, spoiled] = [new Set<string>(), new Set<string>()]
  const faults: Partial<Record<Fault, number>> = {}
  let sessions = 0

  const drawFault = (route: string): Fault | undefined => {
    if (random.nextDoubleUnsafe() >= share) return undefined
    const fault = pick<Fault>(
      route === "call" ? [...anyRequest, ...ofCalls] : route === "prompt" ? [...anyRequest, "stall"] : anyRequest
    )
    // A restart takes every open session with it, so it has to be rarer.
    if (fault === "restart" && random.nextDoubleUnsafe() > 0.1) return undefined
    faults[fault] = (faults[fault] ?? 0) + 1
    return fault
  }

  const call = (session: string, body: string, fault: Fault | undefined, response: ServerResponse): unknown => {
    const { input, name } = JSON.parse(body) as { readonly name: string; readonly input: { readonly reply?: string } }
    response.writeHead(200, { "content-type": "text/event-stream" }).write(event("task_id", "call"))
    if (fault === "bad reward" || (fault && name === "grade")) spoiled.add(session)
    if (fault === "stall") return undefined
    if (fault === "raise") return response.end(event("error", "It broke."))
    if (fault === "bad reward") return response.end(result("", pick(["NaN", '"1"', "1e999", "true"]), name === "grade"))
    return response.end(
      name === "work"
        ? result("x".repeat(resultLength), "null", false)
        : result("", input.reply === "yes" ? "1" : "0", true)
    )
  }

  const handle = ({ headers, url = "" }: IncomingMessage, body: string, response: ServerResponse): unknown => {
    const route = url.split("/").at(-1)!
    const session = String(headers["x-session-id"])
    const json = (value: unknown, status = 200): unknown =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value))
    if (route === "completions") return json(completion(body))
    if (route === "list_environments") return json(["soak"])
    if (route === "splits") return json([{ name: "train" }])
    if (route === "tools") return json(tools)
    if (route === "num_tasks") return json({ num_tasks: tasks })
    if (route === "tasks") return json({ tasks: Array.from({ length: tasks }, () => ({})) })

    const fault = drawFault(route)
    if (fault === "429" || fault === "503") return response.writeHead(Number(fault), { "retry-after": "0" }).end()
    if (fault === "starting")
      return response.writeHead(503, { "retry-after": "0", "x-backend-state": "starting" }).end()
    if (fault === "restart") {
      open.clear()
      return server.closeAllConnections()
    }
    if (route === "create_session") return json({ sid: `s${++sessions}` })
    if (route === "create") open.add(session)
    if (route === "delete") open.delete(session)
    if (/^(create|delete)/.test(route)) return json({})
    if (!open.has(session)) return json({ detail: "Session not found" }, 404)
    if (route === "call") return call(session, body, fault, response)
    return fault ?? json(route === "prompt" ? [{ text: `Session ${session}.` }] : tools)
  }

  const server = createServer((request, response) => {
    text(request).then(
      (body) => handle(request, body, response),
      () => response.destroy()
    )
  })
  yield* Effect.acquireRelease(
    Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
    () => Effect.sync(() => server.close().closeAllConnections())
  )
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, faults, open, spoiled }
})
