import { spawn } from "node:child_process"
import { onTestFinished, vi } from "vitest"
import { freePort } from "../../packages/bench/src/freePort.ts"

/** llama.cpp's server, until the test ends. Gives its URL. */
export const llamaServer = async (model: string, ...flags: Array<string>) => {
  if (!process.env.LLAMA_SERVER) throw new Error("LLAMA_SERVER is not set. Run this with `./run interop`.")
  const port = await freePort()
  const common = `--host 127.0.0.1 --port ${port} --ctx-size 1024 --threads 1`.split(" ")
  const server = spawn(process.env.LLAMA_SERVER, ["--model", model, ...common, ...flags], {
    stdio: ["ignore", "ignore", "pipe"]
  })
  onTestFinished(() => void server.kill())
  let log = ""
  server.stderr.on("data", (text) => (log += text))
  await vi.waitUntil(async () => {
    if (server.exitCode !== null || server.signalCode !== null) throw new Error(log.slice(-2000))
    return (await fetch(`http://127.0.0.1:${port}/health`).catch(() => {}))?.ok
  }, 120_000)
  return `http://127.0.0.1:${port}`
}
