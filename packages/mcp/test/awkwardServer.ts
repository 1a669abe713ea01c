/** An old server, written out by hand so that it can misbehave. It lists one tool to a page. */
import { spawn } from "node:child_process"
import { createInterface } from "node:readline"

const text = (value) => ({ content: [{ type: "text", text: String(value) }] })
const tools = {
  echo: () => text(process.argv[2]),
  refuse: () => ({ ...text("No."), isError: true }),
  structured: () => ({ content: [], structuredContent: { n: 1 } }),
  slow: () => undefined,
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  die: () => {
    console.error(`Out of ink, with ${process.env.API_KEY}.`)
    process.exit(3)
  },
  pids: () => {
    const child = spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"])
    return text(`${process.pid} ${child.pid}`)
  }
}
const names = Object.keys(tools)

process.on("SIGTERM", () => {})
setInterval(() => {}, 1000)
console.log('Starting.\n{"level": "info"}')
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const send = (answer) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }))
  const page = Number(params?.cursor ?? 0)
  if (method === "initialize") {
    send({
      result: { protocolVersion: "2024-11-05", capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } }
    })
  } else if (method === "tools/list") {
    send({
      result: {
        tools: [{ name: names[page], inputSchema: { type: "object" } }],
        nextCursor: names[page + 1] && `${page + 1}`
      }
    })
  } else if (method === "tools/call" && params.arguments.wrong) send({ error: { code: -32602, message: "Wrong." } })
  else if (method === "tools/call") {
    const result = tools[params.name]()
    if (result) send({ result })
  }
}
