/** An OpenAI-compatible server that answers with a function. */
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"
import { afterAll } from "vitest"

const servers: Array<ReturnType<typeof createServer>> = []
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()))

/** `answer` gives a reply's text, a call, or a status to fail with. */
export const chatServer = async (answer: (request) => string | number | { name: string; arguments: object }) => {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = await json(request)
    requests.push(body)
    const said = answer(body)
    const call = { id: "c", type: "function", function: said }
    const message = typeof said === "string" ? { content: said } : { tool_calls: [call] }
    response.writeHead(typeof said === "number" ? said : 200, { "content-type": "application/json" })
    response.end(
      JSON.stringify(
        typeof said === "number"
          ? { error: { message: "Refused." } }
          : { choices: [{ finish_reason: "stop", message }] }
      )
    )
  })
  servers.push(server)
  await once(server.listen(0, "127.0.0.1"), "listening")
  return { requests, url: `http://127.0.0.1:${server.address().port}/v1` }
}

export const textOf = ({ content }) =>
  typeof content === "string" ? content : (content ?? []).map(({ text }) => text).join("")

/** A judge that gives each episode its last message's length in tenths, up to 1. */
export const byLength = ({ messages }) => {
  const { episodes } = JSON.parse(textOf(messages[1]))
  return JSON.stringify({
    scores: episodes.map(({ id, messages }) => ({ id, score: Math.min(1, messages.at(-1).content.length / 10) }))
  })
}
