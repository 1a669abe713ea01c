/** Asks Dawn for its adapters. It ranks discrete GPUs first, then integrated ones, then software drivers. */
import { ComputeError } from "@effect-grpo/core"
import { Effect } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { availableParallelism, constants } from "node:os"
import { join } from "node:path"
import { withDriverMemory } from "./driverMemory.ts"
import { driverManifest, driverPrefix } from "./home.ts"
import { hostMemory } from "./memory.ts"
import { makeWarningFilter } from "./nativeWarnings.ts"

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
  /** Dawn takes the first device whose name contains this, in the driver's spelling. */
  readonly name?: string | undefined
  /** Hides all but the card at this PCI address, where Mesa's device-selection layer is installed. */
  readonly address?: string | undefined
}

const toggles = [
  // Subgroup matrices are experimental, and without the second NVIDIA's Vulkan driver is given no f16.
  "enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia",
  // Nothing here reads what it has not written, so zeroing each new buffer would be wasted.
  "disable-dawn-features=timestamp_quantization,lazy_clear_resource_on_first_use"
]

/** The layer reads the variable as Dawn looks for adapters, which is before `start` returns. */
const withOnlyCard = <A>(address: string | undefined, start: () => A): A => {
  if (address === undefined) return start()
  const own = process.env.DRI_PRIME
  process.env.DRI_PRIME = `pci-${address.replaceAll(/[:.]/g, "_")}!`
  try {
    return start()
  } finally {
    if (own === undefined) delete process.env.DRI_PRIME
    else process.env.DRI_PRIME = own
  }
}

const requestAdapter = async ({ address, kernels, name }: AdapterRequest): Promise<GPUAdapter | null> => {
  // Lavapipe uses 256 bits unless told otherwise, and reads this when it loads. Its matrices need 256.
  if (kernels !== "gpu" && hasWideVectors()) process.env.LP_NATIVE_VECTOR_WIDTH ??= "512"
  // It gives each thread an equal share of a dispatch. With two to a core, a core that is held up delays it less.
  process.env.LP_NUM_THREADS ??= String(Math.min(32, 2 * availableParallelism()))
  addInstalledDriver()
  const { create } = await import("webgpu")
  const withoutWarnings = await makeWarningFilter()
  return withDriverMemory(0.9 * hostMemory(), () =>
    withOnlyCard(address, () => {
      const instance = create(name === undefined ? toggles : [...toggles, `adapter=${name}`])
      instances.push(instance)
      return withoutWarnings(() => instance.requestAdapter({ powerPreference: "high-performance" }))
    })
  )
}

const cannotStart = (error: unknown): ComputeError =>
  noDevice(`WebGPU could not start: ${String(error).split("\n")[0]}`)

export const findAdapter = (request: AdapterRequest): Effect.Effect<GPUAdapter, ComputeError> =>
  Effect.tryPromise({ try: () => requestAdapter(request), catch: cannotStart }).pipe(
    Effect.filterOrFail(
      (adapter) => adapter !== null,
      () => noDevice("WebGPU found no device.")
    )
  )

/** In Dawn's order. It lists them only in its error for a name that matches none. */
export const adapterNames = (request: AdapterRequest): Effect.Effect<ReadonlyArray<string>, ComputeError> =>
  Effect.tryPromise({
    try: () =>
      requestAdapter({ ...request, name: "no device has this name" }).then(
        () => [],
        (error: unknown) => {
          const names = Array.from(String(error).matchAll(/^ \* backend: '\w+', name: '(.*)'$/gm), ([, name]) => name!)
          if (names.length === 0) throw error
          return names
        }
      ),
    catch: cannotStart
  })
