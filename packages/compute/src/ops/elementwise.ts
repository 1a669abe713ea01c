/** Kernels that treat every element alike, and the sums that need nothing more. */
import type { Arena, Device, Launch } from "../device/Device.ts"
import { type Kernel, variants } from "../Kernel.ts"
import { ceilDiv, sliceRows, type Tensor } from "../Tensor.ts"

type Elementwise = (device: Device, launch: Omit<Launch, "groups">) => void

/** `main` runs once for each element `i` of the first split tensor, which is at `row` and `col`. Its width is `p.cols`. */
export const elementwise = (definition: Omit<Kernel, "lanes">): Elementwise => {
  const kernel = variants(({ lanes, share }: { lanes: number; share: number }) => ({
    ...definition,
    lanes,
    params: { ...definition.params, cols: "u32" },
    main: /* wgsl */ `
      let ownFirst = group * LANES * ${share}u + lane;
      let end = min(p.rows * p.cols, (group + 1u) * LANES * ${share}u);
      // A CPU has no division for vectors, so the place is counted on from the first.
      let placeStep = vec2u(LANES / p.cols, LANES % p.cols);
      var place = vec2u(ownFirst / p.cols, ownFirst % p.cols);
      for (var i = ownFirst; i < end; i += LANES) {
        let row = place.x;
        let col = place.y;
        place += placeStep + select(vec2u(), vec2u(1u, 0u - p.cols), col + placeStep.y >= p.cols);
        ${definition.main}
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
  params: { count: "u32", first: "u32" },
  bindings: { rows: "read f32", total: "write f32" },
  main: /* wgsl */ `
    var sum = total[p.first + i];
    for (var n = 0u; n < p.count; n++) { sum += rows[n * p.cols + i]; }
    total[p.first + i] = sum;`
})

/** Adds every row, in order, to the values of `total` from its `first`. */
export const addRows = (device: Device, rows: Tensor, total: Tensor, first: number): void =>
  addRowsKernel(device, {
    split: { oneRow: sliceRows(rows, 0, 1) },
    whole: { rows, total },
    params: { count: rows.rows, first }
  })
