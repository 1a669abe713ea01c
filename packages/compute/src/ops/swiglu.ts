/** y = silu(gate)·up, where silu(g) = g·σ(g). All three have one shape. */
import type { Arena } from "../device/Arena.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"
import { sigmoid } from "./wgsl.ts"

const forward = elementwise({
  name: "swiglu",
  params: {},
  bindings: { gate: "read f32", up: "read f32", y: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let g = gate[i];
    y[i] = g * sigmoid(g) * up[i];`
})

const backward = elementwise({
  name: "swiglu backward",
  params: {},
  bindings: { gate: "read f32", up: "read f32", dy: "read f32", dGate: "write f32", dUp: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let g = gate[i];
    let s = sigmoid(g);
    let d = dy[i];
    dGate[i] = d * up[i] * s * (1.0 + g * (1.0 - s));
    dUp[i] = d * g * s;`
})

export const swiglu = (arena: Arena, gate: Tensor, up: Tensor): Tensor => {
  const y = arena.empty(gate.rows, gate.cols)
  forward(arena.device, { split: { gate, up, y } })
  return y
}

export const swigluBackward = (
  arena: Arena,
  gate: Tensor,
  up: Tensor,
  dy: Tensor
): { readonly dGate: Tensor; readonly dUp: Tensor } => {
  const dGate = arena.empty(gate.rows, gate.cols)
  const dUp = arena.empty(gate.rows, gate.cols)
  backward(arena.device, { split: { gate, up, dy, dGate, dUp } })
  return { dGate, dUp }
}
