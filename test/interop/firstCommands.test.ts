/** `init`, `--dry-run`, and a tracker for `sft`. */
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { cli, inRepository, newPath, succeed, tinyModel } from "../support/cli.ts"

const withoutWeights = async () => {
  const model = await tinyModel()
  rmSync(join(model, "model.safetensors"))
  return model
}

const conversation = () => {
  const data = newPath("rows.jsonl")
  writeFileSync(
    data,
    JSON.stringify({
      messages: [
        { role: "user", content: "Read the ticket" },
        { role: "assistant", content: "Alice" }
      ]
    })
  )
  return data
}

it("train --dry-run prints a prompt, its tools, the settings and the plan, without weights or a run folder", async () => {
  const [out, environment] = [newPath("run"), inRepository("test/promises/format-1/environment.ts")]
  const printed = await succeed(
    "train",
    "--model",
    await withoutWeights(),
    "--env",
    environment,
    "--out",
    out,
    "--indices=2,3",
    "--max-completion-length=8",
    "--dry-run"
  )
  expect(printed).toMatch(
    /== The prompt of task 2: \d+ tokens ==\n<\|im_start\|>.*<\|im_start\|>assistant\n.*== Its tools: 1 ==\nnotify/s
  )
  expect(printed).toMatch(/^max_steps: 6$.*^Memory plan for 8 × 8 tokens/ms)
  expect(existsSync(out)).toBe(false)
})

it("sft --dry-run marks a row's trained tokens", async () => {
  const printed = await succeed(
    "sft",
    "--model",
    await withoutWeights(),
    "--data",
    conversation(),
    "--out",
    newPath("run"),
    "--dry-run"
  )
  expect(printed).toContain("Read the ticket<|im_end|><|im_start|>assistant\n⟦Alice<|im_end|>⟧")
  expect(printed).toContain("\nbatch_size: 8\n")
})

it("sft feeds a tracker", async () => {
  const board = newPath("board")
  await succeed(
    "sft",
    "--model",
    await tinyModel(),
    "--data",
    conversation(),
    "--out",
    newPath("run"),
    "--tensorboard",
    board
  )
  expect(readFileSync(join(board, readdirSync(board)[0]), "latin1").match(/grad_norm/g)).toHaveLength(3)
})

it("init overwrites nothing, and its schema explains every key of its config", async () => {
  const folder = newPath("project")
  await succeed("init", folder)
  const { properties } = JSON.parse(readFileSync(join(folder, "config.schema.json"), "utf8"))
  const keys = readFileSync(join(folder, "config.yaml"), "utf8").match(/^\w+(?=:)/gm)
  expect(keys.filter((key) => !properties[key]?.description)).toEqual([])
  expect(properties).toMatchObject({
    max_steps: { type: ["integer", "null"] },
    quantize: { examples: ["none", "q8", "nf4"] }
  })

  rmSync(join(folder, "tasks.jsonl"))
  writeFileSync(join(folder, "reward.mts"), "mine")
  expect(await cli("init", folder)).toMatchObject({ status: 1, stderr: expect.stringContaining("has reward.mts") })
  expect([readFileSync(join(folder, "reward.mts"), "utf8"), existsSync(join(folder, "tasks.jsonl"))]).toEqual([
    "mine",
    false
  ])
})
