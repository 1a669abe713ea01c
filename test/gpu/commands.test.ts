/** A run's kernels and precision, through the commands. */
import { cpSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { cli, newPath, startCli, succeed, tinyModel } from "../support/cli.ts"

const runOf = (folder) => JSON.parse(readFileSync(join(folder, "run.json"), "utf8"))
const adapterOf = (folder) => readFileSync(join(folder, "adapter/adapter_model.safetensors"))

const sft = async () => {
  const data = newPath("rows.jsonl")
  const tokens = (row) => Array.from({ length: 9 }, (_, at) => 10 + ((row + 3 * at) % 17))
  writeFileSync(
    data,
    [1, 2, 3].map((row) => JSON.stringify({ tokens: tokens(row), mask: [0, 0, 1, 1, 1, 1, 1, 1, 1] })).join("\n")
  )
  return ["sft", "--model", await tinyModel(), "--data", data]
}

it("a run records its precision, and resumes in it to the same adapter", async () => {
  const [command, whole, resumed, exact] = [await sft(), newPath("run"), newPath("run"), newPath("run")]
  const constant = ["--lr-scheduler-type", "constant"]
  await succeed(...command, ...constant, "--out", whole, "--max-steps", "2", "--precision", "mixed")
  await succeed(...command, ...constant, "--out", exact, "--max-steps", "2", "--precision", "f32")
  await succeed(...command, ...constant, "--out", resumed, "--max-steps", "1", "--precision", "mixed")

  const refused = await cli(...command, "--out", resumed, "--resume", "--max-steps", "2", "--precision", "f32")
  expect([refused.status, refused.stderr]).toEqual([
    1,
    expect.stringContaining("computes in mixed precision, and f32 was asked for")
  ])
  await succeed(...command, "--out", resumed, "--resume", "--max-steps", "2")
  expect(runOf(resumed)).toMatchObject({ precision: "mixed", device: { kernels: "gpu" } })
  expect(adapterOf(resumed).equals(adapterOf(whole))).toBe(true)
  expect(adapterOf(exact).equals(adapterOf(whole))).toBe(false)

  // As an earlier release wrote it.
  const older = newPath("run")
  cpSync(exact, older, { recursive: true })
  writeFileSync(join(older, "run.json"), JSON.stringify({ ...runOf(exact), precision: undefined }))
  const { stderr } = await cli(...command, "--out", older, "--resume", "--max-steps", "3", "--precision", "mixed")
  expect(stderr).toContain("computes in f32 precision, and mixed was asked for")
})

it("other kernels than a GPU's cannot be forced", async () => {
  const { status, stderr } = await startCli(["doctor"], { EFFECT_GRPO_KERNELS: "cuda" }).result
  expect([status, stderr]).toEqual([1, expect.stringContaining('EFFECT_GRPO_KERNELS is "cuda".')])
})
