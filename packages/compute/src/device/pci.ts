/**
 * Tells cards of one name apart. Dawn takes the first device whose name contains the one asked for, so the only way to
 * reach a later one is to hide the others. Mesa's device-selection layer does that for any maker's Vulkan driver.
 */
import type { ComputeError } from "@effect-grpo/core"
import { Effect } from "effect"
// Not by name: an old Node lacks `glob`, and would fail on that before it could be told that it is too old.
import fs from "node:fs/promises"
import { basename } from "node:path"
import { adapterNames, type AdapterRequest } from "./adapter.ts"
import type { NvidiaCard } from "./nvidia.ts"

const renderAddresses: Effect.Effect<ReadonlyArray<string>> = Effect.tryPromise(async () => {
  const links = await Array.fromAsync(fs.glob("/sys/class/drm/renderD*/device"))
  return Promise.all(links.map(async (link) => basename(await fs.realpath(link))))
}).pipe(Effect.orElseSucceed(() => []))

/**
 * The address of the card that has `rank` others of its name before it on the bus. Dawn must have several devices:
 * that an address leaves only one then proves that the layer is there and knew the address.
 */
export const findAddress = Effect.fnUntraced(function* (
  request: AdapterRequest,
  cards: ReadonlyArray<NvidiaCard>,
  name: string,
  rank: number
): Effect.fn.Return<string | undefined, ComputeError> {
  const addresses = new Set([...cards.map(({ address }) => address), ...(yield* renderAddresses)].sort())
  let earlier = 0
  for (const address of addresses) {
    const left = yield* adapterNames({ ...request, address })
    if (left.length === 1 && left[0] === name && earlier++ === rank) return address
  }
  return undefined
})
