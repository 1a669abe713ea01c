/** Moves rows by index. `indices` is [count][1], `rows` is [count][cols], and `table` has any number of rows. */
import type { Arena } from "../device/Arena.ts"
import type { Device } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"

const inTable = /* wgsl */ `table[indices[i / p.cols] * p.cols + i % p.cols]`

const gather = elementwise({
  name: "gather rows",
  params: {},
  bindings: { table: "read f32", indices: "read u32", rows: "write f32" },
  main: `rows[i] = ${inTable};`
})

const scatter = elementwise({
  name: "scatter rows",
  params: {},
  bindings: { table: "write f32", indices: "read u32", rows: "read f32" },
  main: `${inTable} = rows[i];`
})

export const gatherRows = (arena: Arena, table: Tensor, indices: Tensor): Tensor => {
  const rows = arena.empty(indices.rows, table.cols)
  gather(arena.device, { split: { rows, indices }, whole: { table } })
  return rows
}

/** The indices must be distinct. */
export const scatterRows = (device: Device, rows: Tensor, indices: Tensor, table: Tensor): void =>
  scatter(device, { split: { rows, indices }, whole: { table } })
