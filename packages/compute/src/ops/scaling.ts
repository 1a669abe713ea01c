/**
 * Factors on whole rows, or on every value of x[m][d]:
 *
 *   scaleInPlace   x *= factor                    its own derivative
 *   softCap        y = c·tanh(x / c)              dx = dy·(1 − tanh²(x / c))
 *   gateRows       y = plus + σ(gate[m])·x        dx = σ(gate)·dy      dgate = σ(gate)·(1 − σ(gate))·Σ dy·x
 */
import type { Arena, Device } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"
import { rowProducts } from "./routing.ts"
import { sigmoid } from "./wgsl.ts"

const scaleKernel = elementwise({
  name: "scale",
  params: {},
  bindings: { x: "write f32", factor: "read f32" },
  main: /* wgsl */ `x[i] *= factor[0];`
})

/** `factor` is [1][1]. */
export const scaleInPlace = (device: Device, x: Tensor, factor: Tensor): Tensor => {
  scaleKernel(device, { split: { x }, whole: { factor } })
  return x
}

/** Some drivers' tanh overflows, far beyond where it is 1. */
const bounded = "tanh(clamp(x[i] / p.cap, -15.0, 15.0))"

const capKernel = elementwise({
  name: "soft cap",
  params: { cap: "f32" },
  bindings: { x: "read f32", y: "write f32" },
  main: /* wgsl */ `y[i] = p.cap * ${bounded};`
})

export const softCap = (arena: Arena, x: Tensor, cap: number): Tensor => {
  const y = arena.empty(x.rows, x.cols)
  capKernel(arena.device, { split: { x, y }, params: { cap } })
  return y
}

const capBackwardKernel = elementwise({
  name: "soft cap backward",
  params: { cap: "f32" },
  bindings: { x: "read f32", dy: "write f32" },
  main: /* wgsl */ `let t = ${bounded}; dy[i] *= 1.0 - t * t;`
})

/** dx takes the place of `dy`. */
export const softCapBackward = (device: Device, x: Tensor, cap: number, dy: Tensor): Tensor => {
  capBackwardKernel(device, { split: { x, dy }, params: { cap } })
  return dy
}

const gateKernel = elementwise({
  name: "gate rows",
  params: { hasPlus: "u32", derives: "u32" },
  bindings: { x: "read f32", gate: "read f32", plus: "read f32", y: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let s = sigmoid(gate[row]);
    y[i] = fma(select(s, s * (1.0 - s), p.derives == 1u), x[i], select(0.0, plus[i], p.hasPlus == 1u));`
})

const gated = (arena: Arena, x: Tensor, gate: Tensor, plus: Tensor | undefined, derives: 0 | 1): Tensor => {
  const y = arena.empty(x.rows, x.cols)
  gateKernel(arena.device, { split: { x, gate, y, ...(plus && { plus }) }, params: { hasPlus: plus ? 1 : 0, derives } })
  return y
}

export const gateRows = (arena: Arena, x: Tensor, gate: Tensor, plus?: Tensor): Tensor => gated(arena, x, gate, plus, 0)

export const gateRowsBackward = (
  arena: Arena,
  x: Tensor,
  gate: Tensor,
  dy: Tensor
): Record<"dGate" | "dx", Tensor> => ({
  dx: gateRows(arena, dy, gate),
  dGate: gated(arena, rowProducts(arena, dy, x), gate, undefined, 1)
})
