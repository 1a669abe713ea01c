import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { afterAll } from "vitest"
import { writeTinyModel } from "../../packages/demo/src/tinyModel.ts"

export const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

const running = new Set<ReturnType<typeof spawn>>()
const folders: Array<string> = []

afterAll(() => {
  for (const child of running) child.kill("SIGKILL")
  for (const folder of folders) rmSync(folder, { recursive: true, force: true })
})

/** A path that does not exist yet, and is removed after the file's tests. */
export const newPath = (name: string) => {
  folders.push(mkdtempSync(join(tmpdir(), "effect-grpo-")))
  return join(folders.at(-1)!, name)
}

export const tinyModel = async () => {
  const folder = newPath("model")
  await Effect.runPromise(writeTinyModel(folder))
  return folder
}

export const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))

export const readRows = (...path: Array<string>) => jsonLines(readFileSync(join(...path), "utf8"))

/** Runs a script of the repository from source, without the hub and without the user's key. */
export const start = (script: string, args: Array<string>, env = {}, cwd?: string) => {
  const child = spawn(process.execPath, ["--conditions=effect-grpo-source", inRepository(script), ...args], {
    detached: true,
    cwd,
    env: { ...process.env, HF_HUB_OFFLINE: "1", OPENREWARD_API_KEY: undefined, ...env }
  })
  running.add(child)
  const output = { stdout: "", stderr: "" }
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text))
  }
  const result = once(child, "close").then(([status]) => {
    running.delete(child)
    return { status, ...output }
  })
  const waitFor = async (name: "stdout" | "stderr", text: string) => {
    while (!output[name].includes(text)) {
      if (!running.has(child)) throw new Error(`It ended without writing ${JSON.stringify(text)}:\n${output.stderr}`)
      await Promise.race([once(child[name], "data"), result])
    }
    return output[name]
  }
  const interrupt = () => {
    child.kill("SIGINT")
    return result
  }
  /** As a terminal's Ctrl-C or a batch system does it. */
  const signalGroup = (signal: string) => {
    process.kill(-child.pid!, signal)
    return result
  }
  return { stdin: child.stdin, result, output, waitFor, interrupt, signalGroup }
}

export const startCli = (args: Array<string>, env = {}, cwd?: string) =>
  start("packages/cli/src/bin.ts", args, env, cwd)

export const cli = (...args: Array<string>) => startCli(args).result

/** What a command prints to stdout. It must succeed. */
export const succeed = async (...args: Array<string>) => {
  const { status, stderr, stdout } = await cli(...args)
  if (status !== 0) throw new Error(`${args[0]} exited with ${status}:\n${stderr}`)
  return stdout
}

export const serve = async (module = "examples/environment.ts") => {
  const server = startCli(["serve", inRepository(module), "--port", "0"])
  return { ...server, url: (await server.waitFor("stdout", "\n")).trim() }
}
