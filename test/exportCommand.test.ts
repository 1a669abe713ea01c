import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { encodeSafetensors } from "../packages/model/src/checkpoint/safetensors.ts"
import { checkpoint, writeFiles } from "../packages/model/test/support.ts"
import { cli, newPath, startCli } from "./support/cli.ts"
import { hubStandIn } from "./support/hubStandIn.ts"

const model = writeFiles(newPath("model"), Object.entries(checkpoint()))

const runOn = (base: string) => {
  const run = newPath("run")
  const factor = (side: string, shape: Array<number>) => ({
    name: `base_model.model.model.layers.0.mlp.up_proj.lora_${side}.weight`,
    dtype: "F32" as const,
    shape,
    data: new Float32Array(shape[0]! * shape[1]!).fill(0.5)
  })
  const config = { peft_type: "LORA", r: 1, lora_alpha: 1, base_model_name_or_path: base }
  writeFiles(join(run, "adapter"), [
    ["adapter_config.json", JSON.stringify(config)],
    ["adapter_model.safetensors", encodeSafetensors([factor("A", [1, 16]), factor("B", [24, 1])])]
  ])
  return run
}

it("export merges a run into the model that it names, and prints the folder", async () => {
  const to = newPath("merged")
  expect(await cli("export", runOn(model), "--to", to, "--merge", "bf16")).toMatchObject({
    status: 0,
    stdout: `${to}\n`
  })
  expect(readdirSync(to)).toEqual(["README.md", "config.json", "model.safetensors"])
})

it("export asks for --model when the base has moved, and then names the new one", async () => {
  const [run, to] = [runOn(newPath("gone")), newPath("adapter")]
  expect(await cli("export", run, "--to", to)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/base model is .*gone.*\n.*--model/)
  })
  expect(await cli("export", run, "--to", to, "--model", model)).toMatchObject({ status: 0, stderr: "" })
  expect(JSON.parse(readFileSync(join(to, "adapter_config.json"), "utf8")).base_model_name_or_path).toBe(model)
})

it("export pushes a GGUF adapter with its card, privately, to a stand-in for the hub", async () => {
  const { repositories, variables } = await hubStandIn()
  expect(
    await startCli(["export", runOn(model), "--format", "gguf", "--push", "me/a"], variables).result
  ).toMatchObject({
    status: 0,
    stdout: `${variables.HF_ENDPOINT}/me/a\n`
  })
  expect(repositories["me/a"]).toEqual({
    private: true,
    commits: [
      { "README.md": expect.stringContaining("library_name: gguf"), "adapter.gguf": expect.stringMatching(/^GGUF/) }
    ]
  })
})
