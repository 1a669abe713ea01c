import { afterEach, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { vi } from "vitest"
import { pathWithCards } from "../../../test/support/nvidiaSmi.ts"
import { appleShare, deviceMemory, hostMemory } from "../src/device/memory.ts"

afterEach(() => void vi.unstubAllEnvs())

const gibibyte = 2 ** 30
const variants = { matmul: "", attention: "", delta: "" }
const rest = { software: false, kernels: "gpu", variants, maxBindingBytes: 0, maxBufferBytes: 0 }
const memoryOf = (name: string, driver: string) => Effect.runPromise(deviceMemory({ ...rest, name, driver }))

it("an NVIDIA card has the memory of its name, or else that of the largest", async () => {
  const cards = [
    { name: "NVIDIA GeForce RTX 4070 Ti SUPER", bus: "01", mebibytes: 16_384 },
    { name: "NVIDIA GeForce RTX 4070", bus: "02", mebibytes: 12_288 },
    { name: "NVIDIA GB10", bus: "03", mebibytes: "[N/A]" }
  ]
  vi.stubEnv("PATH", pathWithCards(...cards))
  expect(await memoryOf("nvidia-geforce-rtx-4070", "NVIDIA: 580.65")).toBe(12 * gibibyte)
  expect(await memoryOf("another-name", "NVIDIA: 580.65")).toBe(16 * gibibyte)
  expect(await memoryOf("nvidia-gb10", "NVIDIA: 580.65")).toBeUndefined()
  vi.stubEnv("PATH", "")
  expect(await memoryOf("nvidia-geforce-rtx-4070", "NVIDIA: 580.65")).toBeUndefined()
})

it("Apple silicon leaves the system its share", async () => {
  expect([24, 36, 128].map((size) => appleShare(size * gibibyte) / gibibyte)).toEqual([16, 27, 96])
  expect(await memoryOf("apple-m3-max", "Metal driver on macOS")).toBe(appleShare(hostMemory()))
})
