/**
 * For each head of o[m][heads · d], with z shaped alike, w[1][d] frozen and s = 1 / √(mean(o²) + ε):
 *
 *   y = silu(z)·w·o·s      dz = dy·silu′(z)·w·o·s      do = s·(g − o·s²·mean(g·o)), where g = dy·silu(z)·w
 */
import type { Arena } from "../device/Device.ts"
import { type Kernel, variants } from "../Kernel.ts"
import type { Columns, Tensor } from "../Tensor.ts"
import { type Activation, defineActivation } from "./activation.ts"
import { headSums, inFours, quadElement, vectorTerms } from "./wgsl.ts"

export interface GatedNorm {
  readonly o: Tensor
  readonly z: Columns
  readonly weight: Tensor
  readonly epsilon: number
}

interface Heads {
  readonly heads: number
  readonly size: number
}

const params = { first: "u32", stride: "u32", epsilon: "f32" } as const

const inputs = (aligned: boolean): Kernel["bindings"] => {
  const read = `read ${quadElement(aligned)}` as const
  return { o: read, z: read, weight: read }
}

const terms = ({ heads, size }: Heads): string => /* wgsl */ `
  const HEADS = ${heads}u;
  const HEAD = ${size}u / WIDTH;
  fn zAt(row: u32, at: u32) -> u32 { return (row * p.stride + p.first) / WIDTH + at; }
  fn scaleOf(squares: f32) -> f32 { return inverseSqrt(squares / ${size}.0 + p.epsilon); }`

const forward = defineActivation(({ aligned, lanes }, shape: Heads) => {
  const sums = headSums(lanes, shape.heads, "HEAD", "f32")
  return {
    name: "gated norm",
    params,
    bindings: inputs(aligned),
    declarations: /* wgsl */ `
      ${terms(shape)}
      ${sums.declarations}
      var<workgroup> scales: array<array<f32, HEADS>, ROWS>;
      fn squares(own: V) -> f32 { return sumOf(own * own); }`,
    prepare: sums.each("squares(o[row * p.vectors + head * HEAD + at])", "scales[slot][head] = scaleOf(sum);"),
    value: /* wgsl */ `
      let gate = z[zAt(row, at)];
      return gate * sigmoids(gate) * (weight[at % HEAD] * (o[row * p.vectors + at] * scales[slot][at / HEAD]));`
  }
})

const backward = variants(({ aligned, lanes, ...shape }: Heads & { aligned: boolean; lanes: number }) => {
  const sums = headSums(lanes, shape.heads, "HEAD", "vec2f")
  const element = quadElement(aligned)
  return {
    name: "gated norm backward",
    lanes,
    params,
    bindings: { ...inputs(aligned), dy: `read ${element}`, dO: `write ${element}`, dZ: `write ${element}` },
    declarations: /* wgsl */ `
      ${vectorTerms(aligned)}
      ${terms(shape)}
      ${sums.declarations}
      // s, and mean(g·o).
      var<workgroup> known: array<vec2f, HEADS>;
      fn products(row: u32, at: u32) -> vec2f {
        let own = o[row * HEADS * HEAD + at];
        let gate = z[zAt(row, at)];
        let g = dy[row * HEADS * HEAD + at] * gate * sigmoids(gate) * weight[at % HEAD];
        return vec2f(sumOf(own * own), sumOf(g * own));
      }`,
    main: /* wgsl */ `
      ${sums.each("products(group, head * HEAD + at)", `known[head] = vec2f(scaleOf(sum.x), sum.y / ${shape.size}.0);`)}
      for (var at = lane; at < HEADS * HEAD; at += LANES) {
        let i = group * HEADS * HEAD + at;
        let s = known[at / HEAD].x;
        let normed = o[i] * s;
        let gate = z[zAt(group, at)];
        let open = sigmoids(gate);
        let d = dy[i] * weight[at % HEAD] * open;
        dZ[zAt(group, at)] = d * normed * (1.0 + gate * (1.0 - open));
        dO[i] = s * (d * gate - normed * s * known[at / HEAD].y);
      }`
  }
})

const headsOf = ({ o, weight }: GatedNorm): Heads => ({ heads: o.cols / weight.cols, size: weight.cols })

const operandsOf = ({ epsilon, o, weight, z }: GatedNorm): Omit<Activation, "cols" | "kernel"> => ({
  aligned: inFours(weight.cols, z.first, z.of.cols),
  split: { o, z: z.of },
  whole: { weight },
  params: { first: z.first, stride: z.of.cols, epsilon }
})

export const gatedNorm = (norm: GatedNorm): Activation => ({
  ...operandsOf(norm),
  cols: norm.o.cols,
  kernel: forward(headsOf(norm))
})

/** Gives do, and fills z's columns of `dZ`, which is shaped like the tensor that holds z. */
export const gatedNormBackward = (arena: Arena, norm: GatedNorm, dy: Tensor, dZ: Tensor): Tensor => {
  const { aligned, split, ...launch } = operandsOf(norm)
  const dO = arena.empty(dy.rows, dy.cols)
  arena.device.dispatch(backward({ ...headsOf(norm), aligned, lanes: arena.device.tuning.lanes }), {
    ...launch,
    split: { ...split, dy, dO, dZ },
    groups: (rows) => rows
  })
  return dO
}
