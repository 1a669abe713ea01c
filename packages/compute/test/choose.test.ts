/** Machines with several devices, on a stand-in that matches names as Dawn does and hides cards as Mesa's layer does. */
import { afterEach, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Dawn } from "effect-grpo/compute"
import { vi } from "vitest"
import { pathWithCards } from "../../../test/support/nvidiaSmi.ts"
import { findAdapter } from "../src/device/adapter.ts"
import { chooseDevice } from "../src/device/choose.ts"

interface Card {
  readonly name: string
  readonly bus: string
}

const machine = vi.hoisted(() => ({ devices: [] as Array<Card>, hasLayer: false }))

vi.mock("webgpu", () => ({
  create: (flags: Array<string>) => ({
    requestAdapter: async () => {
      const only = machine.devices.filter(({ bus }) => process.env.DRI_PRIME === `pci-0000_${bus.toLowerCase()}_00_0!`)
      const visible = machine.hasLayer && only.length > 0 ? only : machine.devices
      const wanted = flags.find((flag) => flag.startsWith("adapter="))?.slice("adapter=".length) ?? ""
      const found = visible.find(({ name }) => name.includes(wanted))
      if (found || visible.length === 0) return found ?? null
      const list = visible.map(({ name }) => `\n * backend: 'vulkan', name: '${name}'`)
      throw new Error(`no suitable backends found\nAvailable adapters:${list.join("")}`)
    }
  })
}))

afterEach(() => void vi.unstubAllEnvs())

const h100 = (bus: string) => ({ name: "NVIDIA H100 80GB HBM3", bus })
const rtx = { name: "NVIDIA GeForce RTX 4070", bus: "02" }
const ti = { name: "NVIDIA GeForce RTX 4070 Ti", bus: "01" }
const t4 = { name: "Tesla T4", bus: "03" }
const intel = { name: "Intel(R) UHD Graphics 770", bus: "00" }
const lavapipe = { name: "llvmpipe (LLVM 21.1.0, 256 bits)", bus: "none" }

const given = (devices: Array<Card>, { hasLayer = false, driverless = [] as Array<Card> } = {}) => {
  Object.assign(machine, { devices, hasLayer })
  vi.stubEnv("PATH", pathWithCards(...devices.filter(({ name }) => /NVIDIA|Tesla/.test(name)), ...driverless))
}

const opened = (device?: number | string) =>
  Effect.runPromise(Effect.flatMap(chooseDevice({}, device), ({ request }) => findAdapter(request)))

const refusal = async (device?: number | string) => {
  const { message, remedy } = await Effect.runPromise(Effect.flip(Dawn.devices({ device })))
  return `${message}\n${remedy}`
}

it.each([
  [undefined, rtx],
  ["gpu", rtx],
  ["cpu", lavapipe],
  [1, t4],
  ["2", intel],
  ["4070", rtx],
  ["uhd graphics", intel],
  ["tesla-t4", t4]
])("the device %j opens its own, which the list marks", async (device, card) => {
  const devices = [rtx, t4, intel, lavapipe]
  given(devices)
  expect(await opened(device)).toBe(card)
  expect(await Effect.runPromise(Dawn.devices({ device }))).toEqual(
    devices.map((one, index) => ({ index, name: one.name, software: one === lavapipe, chosen: one === card }))
  )
})

it.each([2, -1, 0.5, Number.NaN, "2", "-1", "cuda:0", "", "?"])(
  "the device %j is refused with those that there are",
  async (device) => {
    given([rtx, lavapipe])
    expect(await refusal(device)).toMatch(/^There is no device .*: 0 "NVIDIA GeForce RTX 4070", 1 "llvmpipe .*\nChoose/)
  }
)

it("gpu never takes a software driver, nor cpu a GPU", async () => {
  given([lavapipe])
  expect(await refusal("gpu")).toMatch(/^There is no GPU.*llvmpipe/)
  given([rtx])
  expect(await refusal("cpu")).toMatch(/^There is no software driver.*4070.*\n.*--install-driver/)
})

it("a name that fits different cards is refused, unless it is the whole of one", async () => {
  given([rtx, ti])
  expect(await refusal("4070")).toMatch(/^Several devices match "4070"/)
  expect(await opened("nvidia geforce rtx 4070")).toBe(rtx)
})

it("with Mesa's layer, each index is another card of one name, in the order of the bus", async () => {
  const [first, second, third] = [h100("1A"), h100("3B"), h100("C0")]
  given([second, first, t4, third, lavapipe], { hasLayer: true })
  vi.stubEnv("DRI_PRIME", "1")
  expect([await opened(0), await opened(1), await opened(2), await opened(3)]).toEqual([first, second, t4, third])
  expect(process.env.DRI_PRIME).toBe("1")
})

it("without the layer, the first of them opens and the others are refused", async () => {
  given([h100("1A"), h100("3B")])
  expect([await opened(0), await opened("H100")]).toEqual([h100("1A"), h100("1A")])
  expect(await refusal(1)).toMatch(/^Device 1 cannot be chosen.*takes device 0\.\n.*--gpus.*mesa-vulkan-drivers/)
})

it("a card whose name is part of an earlier one's is never mistaken for it", async () => {
  given([ti, rtx])
  expect([await refusal(1), await refusal(rtx.name)]).toEqual(Array(2).fill(expect.stringContaining("takes device 0")))
  given([ti, rtx], { hasLayer: true })
  expect([await opened(1), await opened(rtx.name)]).toEqual([rtx, rtx])
})

it.runIf(process.platform === "linux")("a card without its driver is noticed beside another GPU too", async () => {
  const fault = async () => (await Effect.runPromise(chooseDevice({}, undefined))).missingDriver?.message
  given([intel, lavapipe], { driverless: [t4] })
  expect(await fault()).toContain("Tesla T4")
  for (const device of ["gpu", "T4", 2]) expect(await refusal(device)).toMatch(/Tesla T4: .*Vulkan.*\n.*CAPABILITIES/)
  given([intel, t4])
  expect(await fault()).toBeUndefined()
})
