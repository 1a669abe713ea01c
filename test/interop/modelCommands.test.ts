import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { beforeAll, describe, expect, it } from "vitest"
import { cli, jsonLines, newPath, readRows, serve, start, startCli, succeed, tinyModel } from "../support/cli.ts"

let model: string
beforeAll(async () => void (model = await tinyModel()))

const short = ["--num-generations", "2", "--max-completion-length", "6"]
const score = async (data: string, ...flags: Array<string>) =>
  jsonLines(await succeed("score", "--model", model, "--data", data, ...flags)).map((row) => row.logprobs)
const maskedMean = (rows, logprobs) => {
  const values = rows.flatMap(({ mask }, row) => logprobs[row].filter((_, at) => mask[at] === 1))
  return values.reduce((a, b) => a + b) / values.length
}

describe("a run of train", () => {
  const out = newPath("run")
  const trajectories = join(out, "trajectories.jsonl")
  let command: Array<string>
  let result
  beforeAll(async () => {
    const { url } = await serve()
    command = ["train", "--model", model, "--env", url, "--out", out, "--max-steps", "2", "--seed", "7", ...short]
    command.push("--no-thinking", "--on-reply", "nudge", "--on-reply-limit", "1")
    result = await cli(...command)
  })

  it("prints the adapter's folder on stdout, and plain progress on stderr", () => {
    expect(result).toMatchObject({ status: 0, stdout: `${join(out, "adapter")}\n` })
    expect(result.stderr).toMatch(/^GRPO 2\/2 steps \| outcome .* steps\/s \| took .*$/m)
    expect(result.stderr).not.toContain("\r")
  })

  it("leaves a complete run folder", () => {
    expect(readdirSync(out).sort()).toEqual([
      "adapter",
      "checkpoints",
      "metrics.jsonl",
      "report.html",
      "run.json",
      "trajectories.jsonl"
    ])
    expect(readdirSync(join(out, "adapter")).sort()).toEqual(["adapter_config.json", "adapter_model.safetensors"])
    expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8"))).toMatchObject({
      format: 1,
      model,
      settings: {
        seed: 7,
        max_steps: 2,
        num_generations: 2,
        learning_rate: 1e-5,
        on_reply: { action: "nudge", limit: 1 }
      },
      chat: { thinking: false }
    })
    const metrics = readRows(out, "metrics.jsonl")
    expect(metrics.map(({ step }) => step)).toEqual([1, 2])
    for (const row of metrics) expect(row.logprob_gap).toBeLessThan(1e-3)
    expect(readRows(trajectories).map(({ step }) => step)).toEqual([1, 1, 2, 2])
  })

  it("is never overwritten", async () => {
    const before = readFileSync(trajectories, "utf8")
    expect(await cli(...command, "--temperature", "2")).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(
        /^RunStoreError: .* is not empty\.\nContinue its run with --resume, or choose a new folder.*\n$/
      )
    })
    expect(readFileSync(trajectories, "utf8")).toBe(before)
  })

  it("gives trajectories that score reproduces, and that sft makes likelier", async () => {
    const rows = readRows(trajectories)
    // Every reward is 0, so the run did not move the model.
    const before = await score(trajectories)
    for (const [row, { logprobs, mask, tokens }] of rows.entries()) {
      expect([before[row].length, before[row][0]]).toEqual([tokens.length, 0])
      expect(before[row].map((value, at) => value * mask[at])).toEqual(
        logprobs.map((value) => expect.closeTo(value, 3))
      )
    }

    const tuned = newPath("sft")
    const flags = ["--out", tuned, "--max-steps", "2", "--learning-rate", "1e-3"]
    const adapter = (await succeed("sft", "--model", model, "--data", trajectories, ...flags)).trim()
    expect(readRows(tuned, "metrics.jsonl")[0].loss).toBeCloseTo(-maskedMean(rows, before), 3)
    const after = await score(trajectories, "--adapter", adapter)
    expect(maskedMean(rows, after)).toBeGreaterThan(maskedMean(rows, before) + 0.1)
  })
})

it("sft trains on conversations saved on Windows", async () => {
  const [data, out] = [newPath("data.jsonl"), newPath("sft")]
  const messages = [
    { role: "user", content: "Café?" },
    { role: "assistant", content: "Yes." }
  ]
  writeFileSync(data, `\uFEFF${JSON.stringify({ messages })}\r\n\r\n`)
  await succeed("sft", "--model", model, "--data", data, "--out", out, "--learning-rate", "1e-3", "--no-thinking")
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).chat).toEqual({ thinking: false, variables: {} })
  const losses = readRows(out, "metrics.jsonl").map(({ loss }) => loss)
  expect(losses).toHaveLength(3)
  expect(losses[2]).toBeLessThan(losses[0])
})

it("a quantised run is resumed, scored and exported as what it is", async () => {
  const [data, out, merged] = [newPath("data.jsonl"), newPath("sft"), newPath("merged")]
  writeFileSync(data, JSON.stringify({ prompt: "Two and two?", completion: " Four." }))
  const command = ["sft", "--model", model, "--data", data, "--out", out]
  const adapter = (await succeed(...command, "--quantize", "nf4")).trim()
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8")).quantize).toBe("nf4")
  await succeed(...command, "--resume")
  expect(await cli(...command, "--resume", "--quantize", "q8")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("quantize")
  })

  const tokens = newPath("tokens.jsonl")
  writeFileSync(tokens, JSON.stringify({ tokens: [5, 6, 7, 8] }))
  const taken = await score(tokens, "--adapter", adapter)
  expect(await score(tokens, "--adapter", adapter, "--quantize", "nf4")).toEqual(taken)
  expect(await score(tokens, "--adapter", adapter, "--quantize", "none")).not.toEqual(taken)

  await succeed("export", out, "--to", merged, "--merge", "f32")
  expect(readFileSync(join(merged, "README.md"), "utf8")).toMatch(/quantised to nf4.*own, unquantised weights/)
})

it("Ctrl-C in the first step closes the sessions, and frees the folder", async () => {
  const server = await serve("test/support/stalled.ts")
  const out = newPath("run")
  const training = startCli(["train", "--model", model, "--env", server.url, "--out", out, ...short])
  await server.waitFor("stderr", "waiting\nwaiting\n")
  expect(await training.interrupt()).toMatchObject({ status: 130, stdout: "" })
  await server.waitFor("stderr", "released\nreleased\n")
  expect(existsSync(out)).toBe(false)
})

it("doctor reports the device and its self-test", async () => {
  expect(await succeed("doctor")).toMatch(/^Device +\S.*^Self-test +passed.*^Matmul +[\d.]+ GFLOP\/s$/ms)
})

it("the example pipeline trains a model", async () => {
  const out = newPath("run")
  expect(await start("examples/pipeline.ts", [model, out]).result).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/step 1: outcome.*step 2: outcome/s)
  })
  expect(readRows(out, "metrics.jsonl")).toHaveLength(2)
})
