/**
 * Gated attention: y = o·σ(gate), where o is [m][heads · size]. A row of `projected` begins with [heads][2][size], which
 * is each head's query and then its gate.
 */
import type { Arena } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"
import { type Activation, defineActivation } from "./activation.ts"
import { elementwise } from "./elementwise.ts"
import { inFours, quadElement, sigmoid } from "./wgsl.ts"

const forward = defineActivation(({ aligned }, size: number) => ({
  name: "output gate",
  params: { stride: "u32" },
  bindings: { o: `read ${quadElement(aligned)}`, projected: `read ${quadElement(aligned)}` },
  declarations: `const HEAD = ${size}u / WIDTH;`,
  value: /* wgsl */ `
    let gate = projected[row * p.stride / WIDTH + at + (at / HEAD + 1u) * HEAD];
    return o[row * p.vectors + at] * sigmoids(gate);`
}))

const backward = elementwise({
  name: "output gate backward",
  params: { size: "u32", stride: "u32" },
  bindings: { o: "read f32", dy: "read f32", projected: "read f32", dO: "write f32", dProjected: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    let at = row * p.stride + col + (col / p.size + 1u) * p.size;
    let gate = projected[at];
    let d = dy[i] * sigmoid(gate);
    dO[i] = d;
    dProjected[at] = d * o[i] * sigmoid(-gate);`
})

export const outputGate = (o: Tensor, projected: Tensor, size: number): Activation => ({
  cols: o.cols,
  aligned: inFours(size),
  kernel: forward(size),
  split: { o, projected },
  params: { stride: projected.cols }
})

/** Gives do, and fills the gates' columns of `dProjected`. */
export const outputGateBackward = (
  arena: Arena,
  { o, projected }: { readonly o: Tensor; readonly projected: Tensor },
  size: number,
  dy: Tensor,
  dProjected: Tensor
): Tensor => {
  const dO = arena.empty(o.rows, o.cols)
  backward(arena.device, { split: { o, dy, projected, dO, dProjected }, params: { size, stride: projected.cols } })
  return dO
}
