import { once } from "node:events"
import { existsSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs"
import { createServer } from "node:net"
import { join } from "node:path"
import { beforeAll, expect, it } from "vitest"
import { newPath, serve, startCli, tinyModel } from "./support/cli.ts"

let url: string
let model: string
beforeAll(async () => void ([{ url }, model] = await Promise.all([serve(), tinyModel()])))

/** The last two lines of a command that fails, with no result, no stack and no run folder to block a retry. */
const failure = async (command: string, flags: Record<string, string>, env = {}) => {
  const out = newPath("run")
  const args = Object.entries({ model, out, ...flags }).flatMap(([name, value]) => [`--${name}`, value])
  const { status, stderr, stdout } = await startCli([command, ...args], env).result
  expect({ status, stdout, stderr, left: existsSync(out) }).toMatchObject({ status: 1, stdout: "", left: false })
  expect(stderr).not.toMatch(/^\s+at .*\.[jt]s:\d+/m)
  return stderr.trimEnd().split("\n").slice(-2)
}

const train = (flags: Record<string, string>, env = {}) => failure("train", { env: url, ...flags }, env)
const lines = (cause: RegExp, remedy: RegExp) => [expect.stringMatching(cause), expect.stringMatching(remedy)]

const configured = async (changes: object) => {
  const folder = await tinyModel()
  const path = join(folder, "config.json")
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), ...changes }))
  return folder
}

it("a truncated weights file", async () => {
  const model = await tinyModel()
  const weights = join(model, "model.safetensors")
  truncateSync(weights, statSync(weights).size - 100)
  expect(await train({ model })).toEqual(lines(/^ModelFormatError: .*model\.safetensors/, /again/))
})

it("an unsupported architecture", async () => {
  const model = await configured({ model_type: "gpt2", architectures: ["GPT2LMHeadModel"] })
  expect(await train({ model })).toEqual(lines(/^ModelFormatError: .*gpt2/i, /llama/i))
})

it("a misspelt LoRA target", async () => {
  expect(await train({ "lora-targets": "q_proj,v_porj" })).toEqual(lines(/^AdapterError: .*"v_porj"/, /v_proj/))
})

it("an unreachable server", async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const env = `http://127.0.0.1:${(server.address() as { port: number }).port}`
  await once(server.close(), "close")
  expect(await train({ env })).toEqual(lines(new RegExp(`^EnvironmentError: .*${env}`), /server/))
})

it("a completion budget that cannot fit, before the image is pulled", async () => {
  const model = await configured({ max_position_embeddings: 2 ** 20 })
  const flags = { model, image: "absent", pull: "never", "device-memory": "0.6", "max-completion-length": "100000" }
  expect(await failure("train", flags)).toEqual(
    lines(/^ComputeError: .*100000 tokens needs.*weights.*cache/, /--max-completion-length.*at most \d+ tokens/)
  )
})

it("a prompt longer than the context", async () => {
  const model = await configured({ max_position_embeddings: 16 })
  expect(await train({ model })).toEqual(lines(/^ContextOverflow: .*context of 16/, /^Shorten the prompt/))
})

// Elsewhere Dawn finds Metal or Direct3D, which no variable hides.
it.runIf(process.platform === "linux")("a machine with no WebGPU device", async () => {
  const env = { VK_DRIVER_FILES: newPath("absent.json") }
  expect(await train({}, env)).toEqual(lines(/^ComputeError: .*no device/, /driver/))
})

it("a token beyond the vocabulary, in a row that only a late step would reach", async () => {
  const data = newPath("data.jsonl")
  const row = (token: number) => `${JSON.stringify({ tokens: [1, token], mask: [0, 1] })}\n`
  writeFileSync(data, row(2).repeat(6) + row(999_999))
  expect(await failure("sft", { data, "batch-size": "1" })).toEqual(
    lines(/^InputError: .*line 7: .*999999/, /tokenizer/)
  )
})
