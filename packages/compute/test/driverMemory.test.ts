import { expect, it, vi } from "@effect/vitest"
import { chooseVolume, withDriverMemory } from "../src/device/driverMemory.ts"

const runtime = { folder: "/run/user/1000", inMemory: true, freeBytes: 2 }
const shared = { folder: "/dev/shm", inMemory: true, freeBytes: 16 }
const disk = { folder: "/tmp", inMemory: false, freeBytes: 500 }

it("takes the first volume in memory that has room, and otherwise the roomiest", () => {
  const volumes = [runtime, shared, disk]
  expect([1, 10, 20].map((wanted) => chooseVolume(volumes, wanted))).toEqual(volumes)
  expect(chooseVolume([], 1)).toBeUndefined()
})

it.each([undefined, "/no/such/folder"])("puts XDG_RUNTIME_DIR back to %s, even if the driver throws", (own) => {
  vi.stubEnv("XDG_RUNTIME_DIR", own)
  expect(() =>
    withDriverMemory(1, () => {
      throw new Error("no driver")
    })
  ).toThrow("no driver")
  expect(process.env.XDG_RUNTIME_DIR).toBe(own)
  vi.unstubAllEnvs()
})
