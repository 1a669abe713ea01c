/**
 * Gradient clipping and AdamW, as PyTorch does them, over flat tensors of one shape. With g = gradient / normaliser:
 *
 *   g ← g·min(1, limit / (‖g‖ + 1e-6))
 *   m ← β₁m + (1 − β₁)g      v ← β₂v + (1 − β₂)g²
 *   θ ← θ(1 − lr·decay) − lr·(m / (1 − β₁ᵗ)) / (√(v / (1 − β₂ᵗ)) + ε)
 */
import type { Update } from "@effect-grpo/core"
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import { reshape, type Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"

const rowNormKernel = variants((lanes: number) => ({
  name: "row norms",
  lanes,
  params: { cols: "u32", scale: "f32" },
  bindings: { values: "read f32", norms: "write f32" },
  reductions: { total: ["f32", "a + b"] },
  main: /* wgsl */ `
    var squares = 0.0;
    for (var c = lane; c < p.cols; c += LANES) {
      let value = values[group * p.cols + c] * p.scale;
      squares = fma(value, value, squares);
    }
    squares = total(lane, squares);
    if (lane == 0u) { norms[group] = sqrt(squares); }`
}))

const rowNorms = (arena: Arena, values: Tensor, scale: number): Tensor => {
  const norms = arena.empty(values.rows, 1)
  arena.device.dispatch(rowNormKernel(arena.device.tuning.lanes), {
    split: { values, norms },
    params: { cols: values.cols, scale },
    groups: (rows) => rows
  })
  return norms
}

const stepKernel = elementwise({
  name: "adamw",
  params: {
    scale: "f32",
    limit: "f32",
    rate1: "f32",
    rate2: "f32",
    shrink: "f32",
    stepSize: "f32",
    correction: "f32",
    epsilon: "f32"
  },
  bindings: { gradient: "read f32", norm: "read f32", values: "write f32", first: "write f32", second: "write f32" },
  main: /* wgsl */ `
    let g = gradient[i] * p.scale * select(1.0, min(1.0, p.limit / (norm[0] + 1e-6)), p.limit > 0.0);
    let m = first[i] + p.rate1 * (g - first[i]);
    let v = second[i] + p.rate2 * (g * g - second[i]);
    first[i] = m;
    second[i] = v;
    values[i] = values[i] * p.shrink - p.stepSize * m / (sqrt(v) / p.correction + p.epsilon);`
})

export interface Optimised {
  readonly values: Tensor
  /** The moments m and v. */
  readonly first: Tensor
  readonly second: Tensor
}

/** ‖g‖ before clipping, as [1][1]. */
export const gradientNorm = (arena: Arena, gradient: Tensor, { normaliser }: Update): Tensor =>
  rowNorms(arena, reshape(rowNorms(arena, gradient, 1 / normaliser), gradient.rows), 1)

/** Makes step `t`, from 1, in place. Gives the norm. */
export const adamw = (
  arena: Arena,
  state: Optimised,
  gradient: Tensor,
  update: Update,
  t: number,
  norm = gradientNorm(arena, gradient, update)
): Tensor => {
  stepKernel(arena.device, {
    split: { gradient, values: state.values, first: state.first, second: state.second },
    whole: { norm },
    params: {
      scale: 1 / update.normaliser,
      limit: update.maxGradNorm,
      rate1: 1 - update.beta1,
      rate2: 1 - update.beta2,
      shrink: 1 - update.learningRate * update.weightDecay,
      stepSize: update.learningRate / (1 - update.beta1 ** t),
      correction: Math.sqrt(1 - update.beta2 ** t),
      epsilon: update.epsilon
    }
  })
  return norm
}
