/**
 * For each row of x[m][d], with w[1][d] frozen and s = 1 / √(mean(x²) + ε):
 *
 *   y = w·x·s      dx = s·(g − x·s²·mean(g·x)), where g = w·dy
 */
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { type Activation, defineActivation } from "./activation.ts"
import { inFours, quadElement } from "./wgsl.ts"

const forward = defineActivation(({ aligned }) => ({
  name: "rms norm",
  params: { epsilon: "f32" },
  bindings: { source: `read ${quadElement(aligned)}`, weight: `read ${quadElement(aligned)}` },
  reductions: { total: ["f32", "a + b"] },
  declarations: "var<private> scales: array<f32, ROWS>;",
  prepare: /* wgsl */ `
    var squares = V();
    for (var at = lane; at < p.vectors; at += LANES) {
      let own = source[row * p.vectors + at];
      squares = fma(own, own, squares);
    }
    scales[slot] = inverseSqrt(total(lane, sumOf(squares)) / f32(p.vectors * WIDTH) + p.epsilon);`,
  value: /* wgsl */ `return weight[at] * (source[row * p.vectors + at] * scales[slot]);`
}))(undefined)

const backward = variants((lanes: number) => ({
  name: "rms norm backward",
  lanes,
  params: { cols: "u32", epsilon: "f32", accumulate: "u32" },
  bindings: { x: "read f32", weight: "read f32", dy: "read f32", dx: "write f32" },
  reductions: { total: ["vec2f", "a + b"] },
  main: /* wgsl */ `
    let start = group * p.cols;
    var sums = vec2f();
    for (var c = lane; c < p.cols; c += LANES) {
      let value = x[start + c];
      sums += value * vec2f(value, weight[c] * dy[start + c]);
    }
    let means = total(lane, sums) / f32(p.cols);
    let scale = inverseSqrt(means.x + p.epsilon);
    for (var c = lane; c < p.cols; c += LANES) {
      var value = scale * (weight[c] * dy[start + c] - x[start + c] * scale * scale * means.y);
      if (p.accumulate == 1u) { value += dx[start + c]; }
      dx[start + c] = value;
    }`
}))

export const rmsNorm = (x: Tensor, weight: Tensor, epsilon: number): Activation => ({
  cols: x.cols,
  aligned: inFours(x.cols),
  kernel: forward,
  split: { source: x },
  whole: { weight },
  params: { epsilon }
})

/** Gives dx, added to `into` if there is one. */
export const rmsNormBackward = (
  arena: Arena,
  x: Tensor,
  weight: Tensor,
  epsilon: number,
  dy: Tensor,
  into?: Tensor
): Tensor => {
  const dx = into ?? arena.empty(x.rows, x.cols)
  arena.device.dispatch(backward(arena.device.tuning.lanes), {
    split: { x, dy, dx },
    whole: { weight },
    params: { cols: x.cols, epsilon, accumulate: into ? 1 : 0 },
    groups: (rows) => rows
  })
  return dx
}
