/** y[m] = scale·W[tokens[m]], widened to f32. `tokens` is [m][1]. */
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import {
  destroyParts,
  type Dtype,
  uploadWeight,
  type Weight,
  weightParams,
  weightParamTypes,
  weightReader,
  type WeightType
} from "../Weight.ts"

const kernel = variants(({ dtype, lanes }: { dtype: WeightType; lanes: number }) => ({
  name: "embedding",
  lanes,
  params: { ...weightParamTypes, cols: "u32", partFirst: "u32", partRows: "u32", scale: "f32" },
  bindings: { tokens: "read u32", weight: "texture", y: "write f32" },
  declarations: weightReader(dtype),
  main: /* wgsl */ `
    let chunks = (p.cols + 7u) / 8u;
    let row = thread / chunks;
    if (row >= p.rows) { return; }
    // Wraps around for a token of an earlier part.
    let token = tokens[row] - p.partFirst;
    if (token >= p.partRows) { return; }
    let col = thread % chunks * 8u;
    let values = chunk(token, col / 8u);
    for (var c = 0u; c < 8u && col + c < p.cols; c++) {
      y[row * p.cols + col + c] = p.scale * select(values.low, values.high, c >= 4u)[c % 4u];
    }`
}))

export const embedding = (arena: Arena, tokens: Tensor, weight: Weight, scale = 1): Tensor => {
  const { lanes } = arena.device.tuning
  const y = arena.empty(tokens.rows, weight.cols)
  for (const part of weight.parts) {
    arena.device.dispatch(kernel({ dtype: part.dtype, lanes }), {
      split: { tokens, y },
      whole: { weight: part.view },
      params: { ...weightParams(weight, part), cols: weight.cols, partFirst: part.first, partRows: part.rows, scale },
      groups: (rows) => ceilDiv(rows * ceilDiv(weight.cols, 8), lanes)
    })
  }
  return y
}

/** Stored values as an f32 tensor. For what is small: norms, biases and adapters. */
export const widen = (arena: Arena, cols: number, dtype: Dtype, bytes: Uint8Array): Tensor => {
  const weight = uploadWeight(arena.device, cols, dtype, bytes)
  const values = embedding(arena, arena.indices(Array.from({ length: weight.rows }, (_, row) => row)), weight)
  destroyParts(arena.device, weight.parts)
  return values
}
