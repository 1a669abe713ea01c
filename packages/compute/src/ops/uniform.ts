/** Fills a tensor with values that are uniform in ±bound, and are fixed by a seed, a stream and their place. */
import type { Device } from "../device/Device.ts"
import { reshape, type Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"
import { hashing } from "./wgsl.ts"

const kernel = elementwise({
  name: "uniform",
  params: { seed: "u32", stream: "u32", bound: "f32" },
  bindings: { values: "write f32" },
  declarations: hashing,
  main: /* wgsl */ `
    let bits = fold(fold(fold(vec2u(), p.seed), p.stream), i).x;
    values[i] = (f32(bits >> 8u) / 8388608.0 - 1.0) * p.bound;`
})

export const fillUniform = (device: Device, tensor: Tensor, bound: number, seed: number, stream: number): void =>
  // As one row, so that it is never cut into windows that would each count from 0.
  kernel(device, { split: { values: reshape(tensor, tensor.rows * tensor.cols) }, params: { seed, stream, bound } })
