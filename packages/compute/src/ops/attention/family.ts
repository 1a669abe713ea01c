/** What the two families of attention kernels have in common. */
import type { Arena } from "../../device/Device.ts"
import type { TextureTable } from "../../device/TextureTable.ts"
import type { Tensor } from "../../Tensor.ts"
import type { AttentionLayout } from "./layout.ts"
import type { Heads } from "./types.ts"

/** Going forward, keys and values may be texture tables, where `readsTextureTables`. */
export type KeyTable = Tensor | TextureTable

export interface Attended<Table extends KeyTable = Tensor> {
  readonly q: Tensor
  readonly k: Table
  readonly v: Table
  readonly o: Tensor
  /** log₂ Σ exp(score) of each query head. */
  readonly logSums: Tensor
}

export interface BackwardOperands extends Pick<Attended, "k" | "q" | "v"> {
  readonly dO: Tensor
  /** Each query head's log-sum and δ. */
  readonly statistics: Tensor
  readonly dQ: Tensor
  readonly dK: Tensor
  readonly dV: Tensor
}

export interface AttentionFamily {
  /** Fills `o` and `logSums`. */
  readonly forward: (arena: Arena, layout: AttentionLayout, attended: Attended<KeyTable>) => void
  /** Fills `dQ`, and adds to `dK` and `dV`. */
  readonly backward: (arena: Arena, layout: AttentionLayout, viewers: Tensor, operands: BackwardOperands) => void
}

export const headParams = { keyHeads: "u32", share: "u32" } as const

export const headCounts = ({ keyValues, queries }: Heads): Record<keyof typeof headParams, number> => ({
  keyHeads: keyValues,
  share: queries / keyValues
})

/** A query's number among those of its key head, as its number among all the heads of the batch. */
export const headOf = /* wgsl */ `
  fn headOf(query: u32, keyHead: u32) -> u32 {
    return (query / p.share * p.keyHeads + keyHead) * p.share + query % p.share;
  }`

export interface Windowed {
  readonly windowed: boolean
}

/** The first position that a row sees, from the end of `keys`. Without a window it is a constant, and costs nothing. */
export const oldestFor = ({ windowed }: Windowed): string =>
  `fn oldestFor(row: u32) -> u32 { return ${windowed ? "keys[arrayLength(&keys) - 1u - row].x" : "0u"}; }`
