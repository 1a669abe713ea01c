/** WGSL for a tile of queries that lie on one branch, so that its ranges list one path, position by position. */
import type { Binding } from "../../../Kernel.ts"
import type { Tile } from "./tile.ts"

export const pathBindings: Readonly<Record<string, Binding>> = { tiles: "read vec4u", ranges: "read vec2u" }

/** How many keys the tile's last query sees. */
export const pathLength = /* wgsl */ `
  fn pathLength(tile: vec4u) -> u32 {
    var total = 0u;
    for (var range = tile.z; range < tile.w; range++) { total += ranges[range].y - ranges[range].x; }
    return total;
  }`

/** For a kernel that also binds `keys`. */
export const slotAt = /* wgsl */ `
  fn slotAt(tile: vec4u, position: u32) -> u32 {
    var rest = position;
    var range = tile.z;
    for (; range + 1u < tile.w && rest >= ranges[range].y - ranges[range].x; range++) {
      rest -= ranges[range].y - ranges[range].x;
    }
    return keys[ranges[range].x + rest].z;
  }`

/** Visits positions `begin` to before `end` of a path of `positions`, but for blocks before the window. `seen${j}` says who in the quad sees column j. */
export const overPath = ({ columns, overBlocks, quad }: Tile, body: string): string => /* wgsl */ `
  let ownPositions = positions - 1u - ((tile.y - 1u) / p.share - ${quad("vec4u", (own) => own)} / p.share);
  let ownOldest = ${quad("vec4u", (own) => `oldestFor(${own} / p.share)`)};
  ${overBlocks(
    "max(begin, oldestFor(tile.x / p.share) / BLOCK * BLOCK)",
    "end",
    "slotAt(tile, visited) * p.keyHeads + keyHead",
    columns(
      (j, column) =>
        `let seen${j} = (vec4u(start + ${column}) <= ownPositions) & (vec4u(start + ${column}) >= ownOldest);`
    ) + body
  )}`
