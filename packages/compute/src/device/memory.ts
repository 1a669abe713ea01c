/** How much memory a device has. WebGPU does not say, so this asks the system. */
import type { DeviceInfo } from "@effect-grpo/core"
import { Effect } from "effect"
// Not by name: an old Node lacks `glob`, and would fail on that before it could be told that it is too old.
import fs, { readFile } from "node:fs/promises"
import { totalmem } from "node:os"
import { plainName } from "./names.ts"
import { nvidiaCards } from "./nvidia.ts"

/** A container's limit counts, where there is one. */
export const hostMemory = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity)

/** About Metal's recommended working set. The rest of Apple silicon's memory is the system's. */
export const appleShare = (bytes: number): number => Math.floor(bytes * (bytes <= 32 * 2 ** 30 ? 2 / 3 : 3 / 4))

/** Of several cards the largest is assumed, so that a wrong guess never refuses what would fit. */
const largest = (sizes: ReadonlyArray<number>): number | undefined =>
  Math.max(0, ...sizes.filter(Number.isFinite)) || undefined

const nvidiaMemory = (name: string): Effect.Effect<number | undefined> =>
  Effect.map(nvidiaCards, (cards) => {
    const named = cards.filter((card) => plainName(card.name) === plainName(name))
    return largest((named.length > 0 ? named : cards).map(({ memoryBytes }) => memoryBytes))
  })

/** Sysfs does not name its cards. */
const amdMemory: Effect.Effect<number | undefined> = Effect.tryPromise(async () => {
  const files = await Array.fromAsync(fs.glob("/sys/class/drm/card*/device/mem_info_vram_total"))
  return largest(await Promise.all(files.map(async (file) => Number(await readFile(file, "utf8")))))
}).pipe(Effect.orElseSucceed(() => undefined))

/** In bytes; undefined when it cannot be told. */
export const deviceMemory = ({ driver, name, software }: DeviceInfo): Effect.Effect<number | undefined> => {
  const description = `${name} ${driver}`
  if (software) return Effect.sync(hostMemory)
  if (/apple/i.test(description)) return Effect.sync(() => appleShare(hostMemory()))
  if (/nvidia/i.test(description)) return nvidiaMemory(name)
  // An integrated Radeon reports only the small part of memory that is set aside for it.
  return /radeon.(rx|pro)/i.test(description) ? amdMemory : Effect.undefined
}
