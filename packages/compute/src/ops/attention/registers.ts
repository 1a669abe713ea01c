/** Launches the `registers` family, in which a lane holds whole heads. */
import type { Arena } from "../../device/Arena.ts"
import { type AttentionFamily, headCounts } from "./family.ts"
import { forwardKernel, keysKernel, queriesKernel } from "./kernels.ts"
import type { AttentionLayout } from "./layout.ts"
import type { Shape } from "./ownHeads.ts"

const launchOf = (
  { device }: Arena,
  { heads }: AttentionLayout
): { readonly shape: Shape; readonly params: Record<string, number>; readonly groups: (tiles: number) => number } => ({
  shape: { ...device.tuning.attention(heads.size), size: heads.size },
  params: headCounts(heads),
  groups: (tiles) => tiles * heads.keyValues
})

export const forward: AttentionFamily["forward"] = (arena, layout, attended) => {
  const { keys, pairs, ranges, tiles } = layout
  const { shape, ...launch } = launchOf(arena, layout)
  arena.device.dispatch(forwardKernel(shape), {
    ...launch,
    split: { tiles },
    whole: { keys, ranges, ...attended },
    work: 4 * pairs * attended.q.cols
  })
}

export const backward: AttentionFamily["backward"] = (arena, layout, viewers, operands) => {
  const { keys, pairs, ranges, tiles } = layout
  const { shape, ...common } = launchOf(arena, layout)
  const launch = { ...common, whole: { keys, ranges, ...operands }, work: 8 * pairs * operands.q.cols }
  arena.device.dispatch(queriesKernel(shape), { ...launch, split: { tiles } })
  arena.device.dispatch(keysKernel(shape), { ...launch, split: { tiles: viewers } })
}
