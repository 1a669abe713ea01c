import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { newPath, startCli, succeed, tinyModel } from "./support/cli.ts"

it("run.json records the variants that doctor prints, in the form that pins them", async () => {
  const [, printed] = /^Variants +(matmul=\S+,attention=\S+,delta=\S+)$/m.exec(await succeed("doctor"))!
  const [out, data] = [newPath("run"), newPath("data.jsonl")]
  writeFileSync(data, '{"tokens": [1, 2, 3], "mask": [0, 1, 1]}\n')
  const command = ["sft", "--model", await tinyModel(), "--data", data, "--out", out, "--max-steps", "0"]
  expect(await startCli(command, { EFFECT_GRPO_VARIANTS: printed }).result).toMatchObject({ status: 0 })

  const { variants } = JSON.parse(readFileSync(join(out, "run.json"), "utf8")).device
  expect(variants).toEqual(Object.fromEntries(printed.split(",").map((pin) => pin.split("="))))
})

it("a bad pin ends a command with the valid names", async () => {
  expect(await startCli(["doctor"], { EFFECT_GRPO_VARIANTS: "delta=fast" }).result).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/no delta variant "fast".*one of: (shared, )?registers/s)
  })
})
