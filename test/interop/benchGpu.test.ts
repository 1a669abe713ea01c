/** `bench gpu` at its toy size. Nothing here depends on how fast anything is. */
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { productsOf } from "../../packages/bench/src/gpu/products.ts"
import type { Report } from "../../packages/bench/src/gpu/report.ts"
import { shape4b } from "../../packages/bench/src/shapes.ts"
import { script4b } from "../../packages/bench/src/step/workloads.ts"
import { newPath, start } from "../support/cli.ts"

const bench = (out, args, env = {}) =>
  start("packages/bench/src/main.ts", ["gpu", "--size", "toy", "--out", out, ...args], env)
const read = (out, name) => readFileSync(join(out, name), "utf8")
const report = (out): Report & { timesAsFastAsTrl } => JSON.parse(read(out, "gpu.json"))
const statuses = (out) => Object.entries(report(out).parts).map(([name, { status }]) => `${name} ${status}`)

it("the 4b size has Qwen3.5-4B's products, and the notebook's tokens", () => {
  const weights = new Set(productsOf(shape4b, 4096).map(({ inputs, outputs }) => `${inputs} ${outputs}`))
  expect([...weights]).toEqual(["2560 12352", "2560 10240", "2560 18432", "4096 2560", "9216 2560", "2560 248320"])
  const { prompts, result, sampled, turns } = script4b
  expect(new Set(prompts.map(String)).size).toBe(1)
  expect([prompts.length, prompts[0].length, turns * sampled, (turns - 1) * result.length]).toEqual([8, 4400, 438, 499])
})

it("every part runs, and gives its figures in each precision and for the peers", async () => {
  const out = newPath("results")
  const { status, stderr, stdout } = await bench(out, []).result
  if (status !== 0) throw new Error(stdout + stderr)
  const { device, parts, timesAsFastAsTrl } = report(out)
  expect(device.kernels).toBe("gpu")
  expect(statuses(out)).toEqual(
    ["tests", "matmul", "throughput", "profile", "step", "trl", "quantised", "experts"].map((name) => `${name} passed`)
  )
  expect(read(out, "tests.log")).toMatch(/Tests +\d+ passed/)

  const ours = /size, in (.*)\. Results/.exec(stderr)![1].split(" and ")
  const torch = ["f32", "bf16"].map((dtype) => expect.stringMatching(`^PyTorch .*, ${dtype}$`))
  const tables = { ...parts.matmul.tables, ...parts.throughput.tables, ...parts.profile.tables, ...parts.step.tables }
  expect(Object.entries(tables).map(([title, columns]) => [title, Object.keys(columns)])).toEqual([
    ["Matmul, GFLOP/s", [...ours, ...torch]],
    ["Decoding's matmul, GB/s of weights", [...ours, ...torch]],
    ["Throughput", ours],
    ["Decode round by kernel, ms", ours],
    ["Gradient by kernel, ms", ours],
    ["One GRPO step", ours],
    ["The step's positions, by pass", ours]
  ])
  for (const [title, columns] of Object.entries(tables)) {
    expect(read(out, "gpu.md")).toContain(`## ${title}\n`)
    for (const figures of Object.values(columns)) {
      expect(Object.values(figures).filter(Number.isFinite).length).toBeGreaterThan(3)
      expect(Object.values(figures)).not.toContain(null)
    }
  }
  expect([parts.quantised, parts.experts].flatMap((part) => Object.keys(part.tables.Throughput))).toEqual(
    ["q8", "nf4", "experts"].flatMap((kind) => ours.map((precision) => `${precision}, ${kind}`))
  )
  const row = "head, 8 × 64 × 4096, forward"
  expect(tables["Decoding's matmul, GB/s of weights"].f32[row]).toBeCloseTo(
    Number(tables["Matmul, GFLOP/s"].f32[row]) / 8,
    9
  )
  const seconds = (part, column) => Number(parts[part].tables["One GRPO step"][column]["Step, seconds"])
  expect(timesAsFastAsTrl.f32).toBe(seconds("trl", "TRL") / seconds("step", "f32"))
  expect(read(out, "gpu.md")).toContain(`# ${device.name}, toy size`)
})

it("a part that fails or is killed loses nothing, and later parts run", async () => {
  const out = newPath("results")
  const python = newPath("python")
  writeFileSync(python, "#!/bin/sh\necho 'No module named torch' >&2\nexit 1\n", { mode: 0o755 })
  const failing = bench(out, ["--part", "trl", "--part", "step", "--precision", "f32"], { ORACLE_PYTHON: python })
  expect((await failing.result).status).toBe(1)
  expect(statuses(out)).toEqual(["trl failed", "step passed"])
  expect(read(out, "gpu.md")).toContain("No module named torch")
  const { step } = report(out).parts

  const killed = bench(out, ["--part", "trl", "--part", "matmul"], { ORACLE_PYTHON: "" })
  await killed.waitFor("stderr", "matmul: measurement 1")
  await killed.signalGroup("SIGKILL")
  expect(statuses(out)).toEqual(["trl skipped", "step passed", "matmul unfinished"])
  expect(report(out).parts.step).toEqual(step)

  const before = read(out, "gpu.json").replace('"size": "toy"', '"size": "4b"')
  writeFileSync(join(out, "gpu.json"), before)
  const { status, stdout } = await bench(out, ["--part", "step"]).result
  expect([status, read(out, "gpu.json")]).toEqual([1, before])
  expect(stdout).toContain("Choose another --out")
})
