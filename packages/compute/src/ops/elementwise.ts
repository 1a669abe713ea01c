/** Kernels that treat every element alike, and the sums that need nothing more. */
import type { Arena } from "../device/Arena.ts"
import type { Device, Launch } from "../device/Device.ts"
import { type Kernel, variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"

type Elementwise = (device: Device, launch: Omit<Launch, "groups">) => void

/** `main` runs once for each element `i` of the first split tensor, whose width is `p.cols`. */
export const elementwise = (definition: Omit<Kernel, "lanes">): Elementwise => {
  const kernel = variants(({ lanes, share }: { lanes: number; share: number }) => ({
    ...definition,
    lanes,
    params: { ...definition.params, cols: "u32" },
    main: /* wgsl */ `
      let end = min(p.rows * p.cols, (group + 1u) * LANES * ${share}u);
      for (var i = group * LANES * ${share}u + lane; i < end; i += LANES) {${definition.main}
      }`
  }))
  return (device, launch) => {
    const { cols } = Object.values(launch.split)[0]!
    const { elementShare: share, lanes } = device.tuning
    device.dispatch(kernel({ lanes, share }), {
      ...launch,
      params: { ...launch.params, cols },
      groups: (rows) => ceilDiv(rows * cols, lanes * share)
    })
  }
}

const addKernel = elementwise({
  name: "add",
  params: {},
  bindings: { a: "read f32", b: "read f32", sum: "write f32" },
  main: /* wgsl */ `sum[i] = a[i] + b[i];`
})

export const add = (arena: Arena, a: Tensor, b: Tensor): Tensor => {
  const sum = arena.empty(a.rows, a.cols)
  addKernel(arena.device, { split: { a, b, sum } })
  return sum
}

const addRowsKernel = elementwise({
  name: "add rows",
  params: { count: "u32" },
  bindings: { rows: "read f32", total: "write f32" },
  main: /* wgsl */ `
    var sum = total[i];
    for (var row = 0u; row < p.count; row++) { sum += rows[row * p.cols + i]; }
    total[i] = sum;`
})

/** Adds every row to `total`, a single row, in order. */
export const addRows = (device: Device, rows: Tensor, total: Tensor): void =>
  addRowsKernel(device, { split: { total }, whole: { rows }, params: { count: rows.rows } })
