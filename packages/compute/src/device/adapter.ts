/** Finds a WebGPU adapter: a real GPU if there is one, and otherwise a software Vulkan driver. */
import { ComputeError } from "@effect-grpo/core"
import { Effect } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { availableParallelism, constants } from "node:os"
import { join } from "node:path"
import { withDriverMemory } from "./driverMemory.ts"
import { driverManifest, driverPrefix } from "./home.ts"
import { hostMemory } from "./memory.ts"

/** The process crashes if one of Dawn's instances is collected, so they stay reachable for good. */
const instances: Array<GPU> = []

/** Told to use 512 bits on any other CPU, lavapipe crashes. */
export const hasWideVectors = (): boolean =>
  process.platform === "linux" &&
  existsSync("/proc/cpuinfo") &&
  readFileSync("/proc/cpuinfo", "utf8").includes("avx512f")

/** Offers the installed driver, if there is one, beside the system's. Dawn ranks any real GPU above it. */
const addInstalledDriver = (): void => {
  const manifest = driverManifest()
  if (manifest === undefined) return
  // The loader ignores this when VK_DRIVER_FILES is set.
  process.env.VK_ADD_DRIVER_FILES ??= manifest
  // Dawn asks for the Vulkan loader by name, and the library path is fixed at start-up. A library that is already
  // loaded is found first. Node rejects this one for not being an addon, but RTLD_NODELETE keeps it in memory.
  const noDelete = 0x1000
  try {
    process.dlopen({ exports: {} }, join(driverPrefix(), "lib/libvulkan.so.1"), constants.dlopen.RTLD_LAZY | noDelete)
  } catch {
    // Expected, as above. If it really failed to load, no adapter will be found.
  }
}

export const noDevice = (message: string): ComputeError =>
  new ComputeError({
    reason: "NoDevice",
    message,
    remedy: "Install your GPU's Vulkan driver, or a software one with: effect-grpo doctor --install-driver"
  })

export interface AdapterRequest {
  /** The kernels that are shaped for a GPU, whatever the device. */
  readonly kernels?: "gpu" | undefined
}

const toggles = [
  // Subgroup matrices are experimental, and without the second NVIDIA's Vulkan driver is given no f16.
  "enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia",
  // Nothing here reads what it has not written, so zeroing each new buffer would be wasted.
  "disable-dawn-features=timestamp_quantization,lazy_clear_resource_on_first_use"
]

export const findAdapter = ({ kernels }: AdapterRequest): Effect.Effect<GPUAdapter, ComputeError> =>
  Effect.tryPromise({
    try: async () => {
      // Lavapipe uses 256 bits unless told otherwise, and reads this when it loads. Its matrices need 256.
      if (kernels !== "gpu" && hasWideVectors()) process.env.LP_NATIVE_VECTOR_WIDTH ??= "512"
      // It gives each thread an equal share of a dispatch. With two to a core, a core that is held up delays it less.
      process.env.LP_NUM_THREADS ??= String(Math.min(32, 2 * availableParallelism()))
      addInstalledDriver()
      const { create } = await import("webgpu")
      return withDriverMemory(0.9 * hostMemory(), () => {
        const instance = create(toggles)
        instances.push(instance)
        return instance.requestAdapter({ powerPreference: "high-performance" })
      })
    },
    catch: (error) => noDevice(`WebGPU could not start: ${String(error).split("\n")[0]}`)
  }).pipe(
    Effect.filterOrFail(
      (adapter) => adapter !== null,
      () => noDevice("WebGPU found no device.")
    )
  )
