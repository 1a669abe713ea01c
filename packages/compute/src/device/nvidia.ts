/** The NVIDIA cards of this machine, whether or not WebGPU can reach them. */
import { ComputeError } from "@effect-grpo/core"
import { Array, Effect } from "effect"
import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { plainName } from "./names.ts"

export interface NvidiaCard {
  readonly name: string
  /** On the PCI bus, as in `0000:3b:00.0`. */
  readonly address: string
  /** NaN where the card does not say. */
  readonly memoryBytes: number
}

const query = ["--query-gpu=pci.bus_id,memory.total,name", "--format=csv,noheader,nounits"]

/** None where `nvidia-smi` is missing or fails. */
export const nvidiaCards: Effect.Effect<ReadonlyArray<NvidiaCard>> = Effect.tryPromise((signal) =>
  promisify(execFile)("nvidia-smi", query, { signal, timeout: 10_000 })
).pipe(
  Effect.map(({ stdout }) =>
    [...stdout.matchAll(/^(\S+), ([^,\n]+), (.+)$/gm)].map(([, busId, mebibytes, name]) => ({
      name: name!.trim(),
      address: busId!.slice(-12).toLowerCase(),
      memoryBytes: Number(mebibytes) * 2 ** 20
    }))
  ),
  Effect.orElseSucceed(() => [])
)

/** The fault, if there are `cards` and Dawn's `devices` include none. One driver serves them all. */
export const missingVulkanDriver = (
  cards: ReadonlyArray<NvidiaCard>,
  devices: ReadonlyArray<string>
): ComputeError | undefined => {
  const names = Array.dedupe(cards.map(({ name }) => name))
  const isNvidia = (device: string): boolean =>
    ["nvidia", ...names].some((name) => plainName(device).includes(plainName(name)))
  if (process.platform !== "linux" || names.length === 0 || devices.some(isNvidia)) return undefined
  return new ComputeError({
    reason: "NoDevice",
    message: `WebGPU cannot use this machine's ${names.join(" or ")}: it finds no Vulkan driver for it.`,
    remedy:
      "Start a container with NVIDIA_DRIVER_CAPABILITIES=all and the Vulkan loader (libvulkan1); on a host, install NVIDIA's graphics libraries too."
  })
}
