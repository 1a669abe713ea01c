/** Moves rows by index. `indices` is [count][1], `rows` is [count][cols], and `table` has any number of rows. */
import type { Arena } from "../device/Arena.ts"
import type { Device, Launch } from "../device/Device.ts"
import type { StagedTable } from "../device/StagedTable.ts"
import { type Binding, type Element, variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { texelOf } from "./staged.ts"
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

const scatterStaged = variants((lanes: number) => ({
  name: "scatter rows",
  lanes,
  params: { width: "u32" },
  bindings: { source: "read vec4u", indices: "read u32", sink: "write texture" },
  main: /* wgsl */ `
    for (var i = lane; i < p.width; i += LANES) {
      textureStore(sink, ${texelOf("indices[group] * p.width + i")}, source[group * p.width + i]);
    }`
}))

/** The indices must be distinct. */
export const scatterRows = (device: Device, rows: Tensor, indices: Tensor, table: Tensor | StagedTable): void => {
  const launch = { split: { source: rows, indices }, whole: { sink: table } }
  if ("buffer" in table) return scatter(device, table.cols, launch)
  device.dispatch(scatterStaged(device.tuning.lanes), {
    ...launch,
    params: { width: table.cols / 4 },
    groups: (count) => count
  })
}

/** Each row of `pairs` has a row of `source`, and the row of `sink` that it goes to. */
export const moveRows = (device: Device, source: Tensor, pairs: Tensor, sink: Tensor): void =>
  move(device, source.cols, { split: { indices: pairs }, whole: { source, sink } })
