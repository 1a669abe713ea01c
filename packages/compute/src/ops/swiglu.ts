/**
 * y = f(gate)·up, where f(g) = g·σ(u(g)). For SiLU u(g) = g, and for GELU in its tanh form it is √(8/π)·(g + 0.044715·g³).
 * `both` is [m][gate, then up], and y is half as wide.
 */
import type { Arena } from "../device/Device.ts"
import type { Columns, Tensor } from "../Tensor.ts"
import { type Activation, defineActivation } from "./activation.ts"
import { elementwise } from "./elementwise.ts"
import { inFours, quadElement, sigmoid } from "./wgsl.ts"

export type Gating = "silu" | "gelu"

const [linear, cubic] = [Math.sqrt(8 / Math.PI), 0.044715 * Math.sqrt(8 / Math.PI)]

/** u(g), and its derivative. */
const inner: Readonly<Record<Gating, readonly [string, string]>> = {
  silu: ["g", "1.0"],
  gelu: [`g * (${linear} + ${cubic} * g * g)`, `(${linear} + ${3 * cubic} * g * g)`]
}

/** Declares s = σ(u(g)), and `slope`, the derivative of f. */
const slopeOf = (gating: Gating): string => /* wgsl */ `
  let s = sigmoid(${inner[gating][0]});
  let slope = s * (1.0 + g * ${inner[gating][1]} * (1.0 - s));`

const forward = defineActivation(({ aligned }, gating: Gating) => ({
  name: "swiglu",
  params: {},
  bindings: { both: `read ${quadElement(aligned)}` },
  value: /* wgsl */ `
    let g = both[2u * row * p.vectors + at];
    return g * sigmoids(${inner[gating][0]}) * both[(2u * row + 1u) * p.vectors + at];`
}))

const backwardOf = (gating: Gating): ReturnType<typeof elementwise> =>
  elementwise({
    name: "swiglu backward",
    params: {},
    bindings: { dy: "read f32", both: "read f32", dBoth: "write f32" },
    declarations: sigmoid,
    main: /* wgsl */ `
      let gate = i + row * p.cols;
      let g = both[gate];
      ${slopeOf(gating)}
      dBoth[gate] = dy[i] * both[gate + p.cols] * slope;
      dBoth[gate + p.cols] = dy[i] * g * s;`
  })

const backward = { silu: backwardOf("silu"), gelu: backwardOf("gelu") }

export const swiglu = (both: Tensor, gating: Gating = "silu"): Activation => ({
  cols: both.cols / 2,
  aligned: inFours(both.cols / 2),
  kernel: forward(gating),
  split: { both }
})

export const swigluBackward = (arena: Arena, both: Tensor, dy: Tensor, gating: Gating = "silu"): Tensor => {
  const dBoth = arena.empty(both.rows, both.cols)
  backward[gating](arena.device, { split: { dy, both, dBoth } })
  return dBoth
}

const gatedInputKernel = defineActivation(({ aligned }) => ({
  name: "gated input",
  params: { first: "u32", stride: "u32" },
  bindings: { gate: `read ${quadElement(aligned)}`, up: `read ${quadElement(aligned)}` },
  value: /* wgsl */ `
    let g = gate[row * p.vectors + at];
    return g * sigmoids(${inner.gelu[0]}) * up[(row * p.stride + p.first) / WIDTH + at];`
}))(undefined)

const gatedInputBackwardKernel = elementwise({
  name: "gated input backward",
  params: { first: "u32", stride: "u32" },
  bindings: { dy: "write f32", gate: "read f32", up: "read f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let g = gate[i];
    ${slopeOf("gelu")}
    dy[i] *= slope * up[row * p.stride + p.first + col];`
})

/** With GELU, where `up` is an input that needs no gradient. */
export const gatedInput = (gate: Tensor, { cols, first, of }: Columns): Activation => ({
  cols,
  aligned: inFours(cols, first, of.cols),
  kernel: gatedInputKernel,
  split: { gate, up: of },
  params: { first, stride: of.cols }
})

/** The gate's gradient takes the place of `dy`. */
export const gatedInputBackward = ({ device }: Arena, gate: Tensor, { first, of }: Columns, dy: Tensor): Tensor => {
  gatedInputBackwardKernel(device, { split: { dy, gate, up: of }, params: { first, stride: of.cols } })
  return dy
}
