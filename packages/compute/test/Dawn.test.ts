import { expect, it } from "@effect/vitest"
import { Effect, Logger } from "effect"
import { Gpu } from "effect-grpo"
import { Dawn } from "effect-grpo/compute"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"

/** A child has five seconds to exit once it has printed. Start-up depends on load, so it is not timed. */
const inChild = async (program, env = {}) => {
  const child = spawn(process.execPath, ["--expose-gc", join(import.meta.dirname, "child.ts"), program], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 60_000
  })
  const output = { stdout: "", stderr: "" }
  for (const name of Object.keys(output)) child[name].on("data", (chunk) => (output[name] += chunk))
  child.stdout.once("data", () => setTimeout(() => child.kill(), 5000).unref())
  const [code, signal] = await once(child, "close")
  if (code !== 0) throw new Error(`The child ended with ${signal ?? code}: ${output.stderr}`)
  return JSON.parse(output.stdout)
}

it.concurrent("a device survives garbage collection, and the process exits by itself", async ({ expect }) => {
  expect(await inChild("collect")).toEqual([4, 6])
})

it.concurrent("holding a device takes no CPU time, and delays no timer", async ({ expect }) => {
  const { cpuSeconds, pings } = await inChild("idle")
  expect(cpuSeconds).toBeLessThan(0.5)
  expect(pings).toBeGreaterThanOrEqual(10)
})

it.concurrent("a machine with no device gives a typed error and a one-line remedy", async ({ expect }) => {
  const missing = join(import.meta.dirname, "no-such-driver.json")
  expect(await inChild("absent", { VK_DRIVER_FILES: missing, VK_ICD_FILENAMES: missing })).toEqual({
    _tag: "ComputeError",
    reason: "NoDevice",
    message: "WebGPU found no device.",
    remedy: expect.stringMatching(/^Install .*: effect-grpo doctor --install-driver$/)
  })
})

it.live("the device is announced, with a warning if it is a software driver", () =>
  Effect.gen(function* () {
    const lines = []
    const logger = Logger.layer([Logger.make(({ logLevel, message }) => lines.push([logLevel, String(message)]))])
    const { info } = yield* Gpu.pipe(Effect.provide(Dawn.layer), Effect.provide(logger))
    expect(lines).toEqual([[info.software ? "Warn" : "Info", expect.stringContaining(info.driver)]])
  })
)
