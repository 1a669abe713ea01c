import { expect } from "@effect/vitest"
import { add, Replay } from "../src/internal.ts"
import { download, onDevice, run, upload } from "./support.ts"

/** Triples a tensor in place, by way of scratch space, and counts how often that is prepared. */
const tripler = (device) => {
  const replay = new Replay(device)
  const own = {
    prepared: 0,
    triple: (x) =>
      replay.run({ x }, async () => {
        using scratch = device.arena()
        own.prepared++
        device.copy(add(scratch, add(scratch, x, x), x), x)
      })
  }
  return own
}

onDevice()((it) => {
  it.effect("the same tensors are replayed with their new contents, and others are prepared again", () =>
    run(async (arena) => {
      const own = tripler(arena.device)
      const [x, y] = [upload(arena, [[1, 2]]), upload(arena, [[5, 7]])]
      for (const tensor of [x, { ...x }, x]) await own.triple(tensor)
      expect([own.prepared, await download(arena, x)]).toEqual([1, [[27, 54]]])
      await own.triple(y)
      await own.triple({ ...y, cols: 1 })
      expect([own.prepared, await download(arena, y)]).toEqual([3, [[45, 21]]])
    })
  )

  it.effect("scratch space that something else has taken since is left alone", () =>
    run(async (arena) => {
      const own = tripler(arena.device)
      const x = upload(arena, [[1, 2]])
      await own.triple(x)
      const other = upload(arena, [[8, 9]])
      await own.triple(x)
      expect([own.prepared, await download(arena, x), await download(arena, other)]).toEqual([2, [[9, 18]], [[8, 9]]])
    })
  )

  it.effect("work that uploads is refused, since a replay would leave the upload out", () =>
    run(async (arena) => {
      await expect(new Replay(arena.device).run([], async () => upload(arena, [[1]]))).rejects.toThrow(
        "cannot be replayed"
      )
      expect(await download(arena, upload(arena, [[1]]))).toEqual([[1]])
    })
  )
})
