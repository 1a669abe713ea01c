/** Moves rows by index. `indices` is [count][1], `rows` is [count][cols], and `table` has any number of rows. */
import type { Arena, Device, Launch } from "../device/Device.ts"
import { type Binding, type Element, unroll, variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { quadElement } from "./wgsl.ts"

/** The tables that one dispatch of `moveRows` can read. */
export const mostSources = 7

/** A workgroup moves one row. `ends` is WGSL for its number in the source and in the sink, and for which source. */
const mover = (
  name: string,
  indices: Binding,
  ends: string,
  sources = 1
): ((device: Device, cols: number, launch: Omit<Launch, "groups">) => void) => {
  const kernel = variants(({ element, lanes }: { element: Element; lanes: number }) => ({
    name,
    lanes,
    params: { width: "u32", first: "u32", count: "u32" },
    bindings: {
      ...Object.fromEntries(Array.from({ length: sources }, (_, n) => [`source${n}`, `read ${element}` as const])),
      indices,
      sink: `write ${element}`
    },
    main: /* wgsl */ `
      let ends = ${ends};
      let starts = ends.xy * p.width;
      ${unroll(
        sources,
        (n) => /* wgsl */ `
          if (ends.z == ${n}u) {
            for (var i = lane; i < p.width; i += LANES) { sink[starts.y + i] = source${n}[starts.x + i]; }
          }`
      )}`
  }))
  return (device, cols, launch) =>
    device.dispatch(kernel({ element: quadElement(cols % 4 === 0), lanes: device.tuning.lanes }), {
      ...launch,
      params: { ...launch.params, width: cols % 4 === 0 ? cols / 4 : cols },
      groups: (rows) => rows
    })
}

// An index before the table's first wraps around, and one outside the table names a source that is not there.
const [inTable, isOutside] = ["indices[group] - p.first", "u32(indices[group] - p.first >= p.count)"]
const gather = mover("gather rows", "read u32", `vec3u(${inTable}, group, ${isOutside})`)
const scatter = mover("scatter rows", "read u32", `vec3u(group, ${inTable}, ${isOutside})`)
const move = mover("move rows", "read vec4u", "indices[group]", mostSources)

/** Fills those of `rows` whose index the table holds. Its first row has the index `first`. */
export const gatherInto = (device: Device, table: Tensor, indices: Tensor, rows: Tensor, first: number): void =>
  gather(device, table.cols, {
    split: { sink: rows, indices },
    whole: { source0: table },
    params: { first, count: table.rows }
  })

export const gatherRows = (arena: Arena, table: Tensor, indices: Tensor): Tensor => {
  const rows = arena.empty(indices.rows, table.cols)
  gatherInto(arena.device, table, indices, rows, 0)
  return rows
}

/** The indices must be distinct. The table's first row has the index `first`, and a row outside it is left out. */
export const scatterRows = (device: Device, rows: Tensor, indices: Tensor, table: Tensor, first = 0): void =>
  scatter(device, table.cols, {
    split: { source0: rows, indices },
    whole: { sink: table },
    params: { first, count: table.rows }
  })

/** Each row of `moves` has a source's row, the row of `sink` that it goes to, the source's number, and padding. */
export const moveRows = (device: Device, sources: ReadonlyArray<Tensor>, moves: Tensor, sink: Tensor): void =>
  move(device, sink.cols, {
    split: { indices: moves },
    whole: { ...Object.fromEntries(sources.map((source, n) => [`source${n}`, source])), sink }
  })
