/** `--device` and `--precision` from the command line, on the real Dawn with only the software driver. */
import { writeFileSync } from "node:fs"
import { beforeAll, describe, expect, it } from "vitest"
import { driverManifest } from "../../packages/compute/src/device/home.ts"
import { cli, newPath, serve, startCli, tinyModel } from "../support/cli.ts"
import { pathWithCards } from "../support/nvidiaSmi.ts"

let model: string
const data = newPath("data.jsonl")
beforeAll(async () => {
  model = await tinyModel()
  writeFileSync(data, '{"tokens": [1, 2, 3], "mask": [0, 1, 1]}\n')
})

it("doctor lists the devices, and marks the one in use", async () => {
  const { stdout } = await cli("doctor", "--device", "0")
  expect(stdout).toMatch(/^Devices +0 {2}\S.* {2}\(in use\)$.*^Self-test +passed/ms)
})

it("each command that opens a device takes the flag", async () => {
  const { url } = await serve()
  const run = () => ["--model", model, "--out", newPath("run")]
  for (const command of [
    ["train", ...run(), "--env", url],
    ["eval", ...run(), "--env", url],
    ["sft", ...run(), "--data", data],
    ["score", "--model", model, "--data", data],
    ["demo", "--offline", "--out", newPath("run")],
    ["worker", "--cluster", "postgres://127.0.0.1:1/none"],
    ["doctor"]
  ]) {
    expect([command[0], await cli(...command, "--device", "voodoo")]).toMatchObject([
      command[0],
      { status: 1, stderr: expect.stringMatching(/There is no device "voodoo"\. The devices are: 0 ".*\n.*\n$/) }
    ])
  }
})

it.each([
  ["--device", "cpu"],
  ["--precision", "f32"]
])("eval --base-url refuses %s", async (flag, value) => {
  const hosted = ["--base-url", "http://127.0.0.1:1/v1", "--model", "m", "--env", "http://127.0.0.1:1"]
  expect(await cli("eval", ...hosted, "--out", newPath("run"), flag, value)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${flag} has no use with --base-url.`)
  })
})

// The variable hides any real GPU.
describe.runIf(driverManifest())("an NVIDIA card without a Vulkan driver", () => {
  const score = (flags: Array<string>, VK_DRIVER_FILES = driverManifest()) => {
    const PATH = pathWithCards({ name: "NVIDIA H100 PCIe", bus: "1A" }, { name: "NVIDIA H100 PCIe", bus: "3B" })
    return startCli(["score", "--model", model, "--data", data, ...flags], { PATH, VK_DRIVER_FILES }).result
  }
  const fault = "WebGPU cannot use this machine's NVIDIA H100 PCIe: it finds no Vulkan driver for it\\."
  const remedy = "Start a container with NVIDIA_DRIVER_CAPABILITIES"

  it.each([[[]], [["--device", "0"]]])("gets a warning with the flags %j", async (flags) => {
    const stderr = expect.stringMatching(new RegExp(`^warning: ${fault} ${remedy}`, "m"))
    expect(await score(flags)).toMatchObject({ status: 0, stderr })
  })

  it("is an error under --device gpu", async () => {
    const stderr = expect.stringMatching(new RegExp(`^ComputeError: ${fault}.*\n${remedy}`, "m"))
    expect(await score(["--device", "gpu"])).toMatchObject({ status: 1, stderr })
  })

  it("is named when there is no device at all", async () => {
    const stderr = expect.stringMatching(new RegExp(`found no device\\. ${fault}\n${remedy}`))
    expect(await score([], newPath("absent.json"))).toMatchObject({ status: 1, stderr })
  })

  it("gets no warning under --device cpu", async () => {
    const { status, stderr } = await score(["--device", "cpu", "--precision", "f32"])
    expect([status, /NVIDIA|^warning/m.test(stderr), stderr]).toEqual([0, false, expect.stringContaining("on the CPU")])
  })
})
