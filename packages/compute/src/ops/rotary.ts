/**
 * Rotary positions. In each head of x[m][heads · d], value i pairs with value i + h, where h is the number of
 * frequencies, and the pair turns by position[m] · frequency[i]. The backward pass turns the other way.
 */
import type { Arena } from "../device/Arena.ts"
import type { Device } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"

const tableKernel = elementwise({
  name: "rotary table",
  params: {},
  bindings: { positions: "read u32", frequencies: "read f32", table: "write f32" },
  main: /* wgsl */ `
    let angle = f32(positions[i / p.cols]) * frequencies[i % p.cols / 2u];
    // Sine is only accurate within ±π. The first two pieces of 2π have so few bits that their products are exact.
    let turns = round(angle * 0.15915494309189535);
    let reduced = fma(turns, -3.0199159819567529e-7, fma(turns, -0.0019350051879882812, fma(turns, -6.28125, angle)));
    table[i] = select(cos(reduced), sin(reduced), i % 2u == 1u);`
})

/** Cosines and sines, in pairs: [m][2h], from `positions` [m][1] and `frequencies` [1][h]. */
export const rotaryTable = (arena: Arena, positions: Tensor, frequencies: Tensor): Tensor => {
  const table = arena.empty(positions.rows, 2 * frequencies.cols)
  tableKernel(arena.device, { split: { table, positions }, whole: { frequencies } })
  return table
}

const rotateKernel = variants((lanes: number) => ({
  name: "rotary",
  lanes,
  params: { cols: "u32", headSize: "u32", half: "u32", direction: "f32" },
  bindings: { table: "read vec2f", x: "write f32" },
  main: /* wgsl */ `
    for (var i = lane; i < p.half; i += LANES) {
      let turn = table[group * p.half + i] * vec2f(1.0, p.direction);
      for (var at = group * p.cols + i; at < (group + 1u) * p.cols; at += p.headSize) {
        let pair = vec2f(x[at], x[at + p.half]);
        x[at] = pair.x * turn.x - pair.y * turn.y;
        x[at + p.half] = pair.y * turn.x + pair.x * turn.y;
      }
    }`
}))

const turn =
  (direction: 1 | -1) =>
  (device: Device, x: Tensor, table: Tensor, headSize: number): void =>
    device.dispatch(rotateKernel(device.tuning.narrowLanes), {
      split: { x, table },
      params: { cols: x.cols, headSize, half: table.cols / 2, direction },
      groups: (rows) => rows
    })

/** In place. */
export const rotate = turn(1)
export const rotateBackward = turn(-1)
