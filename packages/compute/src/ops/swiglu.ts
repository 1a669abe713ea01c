/** y = silu(gate)·up, where silu(g) = g·σ(g). `both` is [m][gate, then up], and y is half as wide. */
import type { Arena } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"
import { type Activation, defineActivation } from "./activation.ts"
import { elementwise } from "./elementwise.ts"
import { inFours, quadElement, sigmoid } from "./wgsl.ts"

const forward = defineActivation(({ aligned }) => ({
  name: "swiglu",
  params: {},
  bindings: { both: `read ${quadElement(aligned)}` },
  value: /* wgsl */ `
    let g = both[2u * row * p.vectors + at];
    return g * sigmoids(g) * both[(2u * row + 1u) * p.vectors + at];`
}))(undefined)

const backward = elementwise({
  name: "swiglu backward",
  params: {},
  bindings: { dy: "read f32", both: "read f32", dBoth: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let gate = i + row * p.cols;
    let g = both[gate];
    let s = sigmoid(g);
    let d = dy[i];
    dBoth[gate] = d * both[gate + p.cols] * s * (1.0 + g * (1.0 - s));
    dBoth[gate + p.cols] = d * g * s;`
})

export const swiglu = (both: Tensor): Activation => ({
  cols: both.cols / 2,
  aligned: inFours(both.cols / 2),
  kernel: forward,
  split: { both }
})

export const swigluBackward = (arena: Arena, both: Tensor, dy: Tensor): Tensor => {
  const dBoth = arena.empty(both.rows, both.cols)
  backward(arena.device, { split: { dy, both, dBoth } })
  return dBoth
}
