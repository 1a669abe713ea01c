/**
 * For each row of x[m][d], with w[1][d] frozen and s = 1 / √(mean(x²) + ε):
 *
 *   y = w·x·s      dx = s·(g − x·s²·mean(g·x)), where g = w·dy
 */
import type { Arena } from "../device/Arena.ts"
import { variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { reduction } from "./wgsl.ts"

const params = { cols: "u32", epsilon: "f32", accumulate: "u32" } as const

const forward = variants((lanes: number) => ({
  name: "rms norm",
  lanes,
  params,
  bindings: { x: "read f32", weight: "read f32", y: "write f32" },
  declarations: reduction("total", "f32", "a + b"),
  main: /* wgsl */ `
    let start = group * p.cols;
    var squares = 0.0;
    for (var c = lane; c < p.cols; c += LANES) {
      let value = x[start + c];
      squares = fma(value, value, squares);
    }
    let scale = inverseSqrt(total(lane, squares) / f32(p.cols) + p.epsilon);
    for (var c = lane; c < p.cols; c += LANES) { y[start + c] = weight[c] * (x[start + c] * scale); }`
}))

const backward = variants((lanes: number) => ({
  name: "rms norm backward",
  lanes,
  params,
  bindings: { x: "read f32", weight: "read f32", dy: "read f32", dx: "write f32" },
  declarations: reduction("total", "vec2f", "a + b"),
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

export const rmsNorm = (arena: Arena, x: Tensor, weight: Tensor, epsilon: number): Tensor => {
  const y = arena.empty(x.rows, x.cols)
  arena.device.dispatch(forward(arena.device.tuning.lanes), {
    split: { x, y },
    whole: { weight },
    params: { cols: x.cols, epsilon, accumulate: 0 },
    groups: (rows) => rows
  })
  return y
}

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
