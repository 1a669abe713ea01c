/** Moves rows by index. `indices` is [count][1], `rows` is [count][cols], and `table` has any number of rows. */
import type { Arena } from "../device/Arena.ts"
import type { Device, Launch } from "../device/Device.ts"
import { type Binding, type Element, variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { quadElement } from "./wgsl.ts"

/** A workgroup moves one row. `ends` is WGSL for its number in `source` and in `sink`. */
const mover = (
  name: string,
  indices: Binding,
  ends: string
): ((device: Device, cols: number, launch: Pick<Launch, "split" | "whole">) => void) => {
  const kernel = variants(({ element, lanes }: { element: Element; lanes: number }) => ({
    name,
    lanes,
    params: { width: "u32" },
    bindings: { source: `read ${element}`, indices, sink: `write ${element}` },
    main: /* wgsl */ `
      let starts = ${ends} * p.width;
      for (var i = lane; i < p.width; i += LANES) { sink[starts.y + i] = source[starts.x + i]; }`
  }))
  return (device, cols, launch) =>
    device.dispatch(kernel({ element: quadElement(cols % 4 === 0), lanes: device.tuning.lanes }), {
      ...launch,
      params: { width: cols % 4 === 0 ? cols / 4 : cols },
      groups: (rows) => rows
    })
}

const gather = mover("gather rows", "read u32", "vec2u(indices[group], group)")
const scatter = mover("scatter rows", "read u32", "vec2u(group, indices[group])")
const move = mover("move rows", "read vec2u", "indices[group]")

export const gatherRows = (arena: Arena, table: Tensor, indices: Tensor): Tensor => {
  const rows = arena.empty(indices.rows, table.cols)
  gather(arena.device, table.cols, { split: { sink: rows, indices }, whole: { source: table } })
  return rows
}

/** The indices must be distinct. */
export const scatterRows = (device: Device, rows: Tensor, indices: Tensor, table: Tensor): void =>
  scatter(device, table.cols, { split: { source: rows, indices }, whole: { sink: table } })

/** Each row of `pairs` has a row of `source`, and the row of `sink` that it goes to. */
export const moveRows = (device: Device, source: Tensor, pairs: Tensor, sink: Tensor): void =>
  move(device, source.cols, { split: { indices: pairs }, whole: { source, sink } })
