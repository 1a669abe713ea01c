/** How much memory a device has. WebGPU does not say, so this asks the system. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Effect } from "effect"
import { execFile } from "node:child_process"
// Not by name: an old Node lacks `glob`, and would fail on that before it could be told that it is too old.
import fs, { readFile } from "node:fs/promises"
import { totalmem } from "node:os"
import { promisify } from "node:util"

/** A container's limit counts, where there is one. */
export const hostMemory = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity)

const nvidiaCards = async (): Promise<ReadonlyArray<number>> => {
  const query = ["--query-gpu=memory.total", "--format=csv,noheader,nounits"]
  const { stdout } = await promisify(execFile)("nvidia-smi", query, { timeout: 10_000 })
  return stdout.split("\n").map((mebibytes) => Number(mebibytes) * 2 ** 20)
}

const amdCards = async (): Promise<ReadonlyArray<number>> => {
  const files = await Array.fromAsync(fs.glob("/sys/class/drm/card*/device/mem_info_vram_total"))
  return Promise.all(files.map(async (file) => Number(await readFile(file, "utf8"))))
}

/** Of several cards the largest is assumed, so that a wrong guess never refuses what would fit. */
const largest = (cards: () => Promise<ReadonlyArray<number>>): Effect.Effect<number | undefined> =>
  Effect.tryPromise(cards).pipe(
    Effect.map((sizes) => Math.max(0, ...sizes.filter(Number.isFinite)) || undefined),
    Effect.orElseSucceed(() => undefined)
  )

/** In bytes; undefined when it cannot be told. */
export const deviceMemory = ({ driver, name, software }: DeviceInfo): Effect.Effect<number | undefined> => {
  const description = `${name} ${driver}`
  if (software || /apple/i.test(description)) return Effect.sync(hostMemory)
  if (/nvidia/i.test(description)) return largest(nvidiaCards)
  // An integrated Radeon reports only the small part of memory that is set aside for it.
  return /radeon.(rx|pro)/i.test(description) ? largest(amdCards) : Effect.undefined
}
