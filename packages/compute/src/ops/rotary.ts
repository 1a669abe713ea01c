/** The angles of rotary positions: position[m] · frequency[i], for each of h frequencies. `queriesAndKeys.ts` turns by them. */
import type { Arena } from "../device/Device.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"

const kernel = elementwise({
  name: "rotary table",
  params: { scale: "f32" },
  bindings: { positions: "read u32", frequencies: "read f32", table: "write f32" },
  main: /* wgsl */ `
    let isSine = 2u * col >= p.cols;
    let angle = f32(positions[row]) * frequencies[select(col, col - p.cols / 2u, isSine)];
    // Sine is only accurate within ±π. The first two pieces of 2π have so few bits that their products are exact.
    let turns = round(angle * 0.15915494309189535);
    let reduced = fma(turns, -3.0199159819567529e-7, fma(turns, -0.0019350051879882812, fma(turns, -6.28125, angle)));
    table[i] = p.scale * select(cos(reduced), sin(reduced), isSine);`
})

/** [m][h cosines, then h sines], times `scale`, from `positions` [m][1] and `frequencies` [1][h]. */
export const rotaryTable = (arena: Arena, positions: Tensor, frequencies: Tensor, scale = 1): Tensor => {
  const table = arena.empty(positions.rows, 2 * frequencies.cols)
  kernel(arena.device, { split: { table, positions }, whole: { frequencies }, params: { scale } })
  return table
}
