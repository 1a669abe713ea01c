/**
 * A kernel is WGSL without its boilerplate. Its `main` sees:
 *
 *   group    the workgroup's number, however the grid was folded
 *   lane     the invocation's number in the workgroup, below LANES
 *   thread   group · LANES + lane
 *   p        its `params`, and `p.rows`: how many rows this dispatch covers
 *
 * With `matrices` it also sees the types Left, Right and Sums, and `subgroup`, the number of the invocation's own.
 */
import type { Features, Matrices } from "./device/features.ts"

export type Element = "f32" | "u32" | "vec2f" | "vec4f" | "vec2u" | "vec4u" | "vec4h"
export type Binding = `read ${Element}` | `write ${Element}` | "texture" | "write texture"

export interface Kernel {
  readonly name: string
  readonly lanes: number
  readonly params: Readonly<Record<string, "u32" | "f32">>
  readonly bindings: Readonly<Record<string, Binding>>
  readonly matrices?: Matrices
  /**
   * Each declares `NAME(lane, value)`: every lane's value, combined by an expression of `a` and `b` in a fixed order. The
   * whole workgroup must call it.
   */
  readonly reductions?: Readonly<Record<string, readonly [type: Element, combine: string]>>
  readonly declarations?: string
  readonly main: string
}

/** Generates each variant of a kernel once. Devices cache pipelines by the identity of the result. */
export const variants = <Variant, Made extends Kernel = Kernel>(
  generate: (variant: Variant) => Made & Kernel
): ((variant: Variant) => Made) => {
  const generated = new Map<string, Made>()
  return (variant) => {
    const key = JSON.stringify(variant)
    if (!generated.has(key)) generated.set(key, generate(variant))
    return generated.get(key)!
  }
}

/** Unrolls a loop at generation time, so that values stay in named registers instead of arrays. */
export const unroll = (count: number, line: (index: number) => string, separator = "\n"): string =>
  Array.from({ length: count }, (_, index) => line(index)).join(separator)

const declare = (name: string, binding: Binding): string => {
  if (binding === "texture") return `var ${name}: texture_storage_2d<rgba32uint, read>`
  if (binding === "write texture") return `var ${name}: texture_storage_2d<rgba32uint, write>`
  const [access, element] = binding.split(" ")
  return `var<storage, ${access === "read" ? "read" : "read_write"}> ${name}: array<${element}>`
}

const subgroupDirectives = "enable subgroups; diagnostic(off, subgroup_uniformity);"

/** A matrix's type names its columns, and then its rows. */
const matrixDirectives = ({ k, m, n, pinned }: Matrices): string => /* wgsl */ `
  enable f16;
  enable chromium_experimental_subgroup_matrix;
  ${pinned ? "enable subgroup_size_control;" : ""}
  ${subgroupDirectives}
  diagnostic(off, chromium.subgroup_matrix_uniformity);
  alias Left = subgroup_matrix_left<f16, ${k}, ${m}>;
  alias Right = subgroup_matrix_right<f16, ${n}, ${k}>;
  alias Sums = subgroup_matrix_result<f32, ${n}, ${m}>;`

/**
 * Runs of `together` lanes combine by shuffles, and the runs meet in workgroup memory. A built-in sum would have the
 * order of whichever size of subgroup the driver picks for the kernel.
 */
const reduction = (lanes: number, together: number, name: string, type: Element, combine: string): string => {
  const acrossRuns = /* wgsl */ `
    workgroupBarrier();
    if (lane % ${together}u == 0u) { ${name}Parts[lane / ${together}u] = a; }
    workgroupBarrier();
    a = ${name}Parts[0];
    for (var i = 1u; i < ${lanes / together}u; i++) { let b = ${name}Parts[i]; a = ${combine}; }`
  return /* wgsl */ `
    var<workgroup> ${name}Parts: array<${type}, ${lanes / together}>;
    fn ${name}(lane: u32, value: ${type}) -> ${type} {
      var a = value;
      ${unroll(Math.log2(together), (bit) => `{ let b = subgroupShuffleXor(a, ${2 ** bit}u); a = ${combine}; }`)}
      ${together < lanes ? acrossRuns : ""}
      return a;
    }`
}

const body = ({ matrices, reductions = {}, ...kernel }: Kernel, { subgroupLanes }: Features): string => `
const LANES = ${kernel.lanes}u;
struct Params {
  groups: u32, rows: u32,
  ${Object.entries(kernel.params)
    .map(([name, type]) => `${name}: ${type},`)
    .join(" ")}
}
@group(1) @binding(0) var<uniform> p: Params;
${Object.entries(kernel.bindings)
  .map(([name, binding], index) => `@group(0) @binding(${index}) ${declare(name, binding)};`)
  .join("\n")}
${Object.entries(reductions)
  .map(([name, how]) => reduction(kernel.lanes, Math.min(subgroupLanes, kernel.lanes), name, ...how))
  .join("\n")}
${kernel.declarations ?? ""}
@compute @workgroup_size(LANES) ${matrices?.pinned ? `@subgroup_size(${matrices.lanes})` : ""}
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  ${matrices ? "@builtin(subgroup_id) subgroup: u32," : ""}
  @builtin(local_invocation_index) lane: u32
) {
  let group = id.y * grid.x + id.x;
  if (group >= p.groups) { return; }
  let thread = group * LANES + lane;
  ${kernel.main}
}`

export const source = (kernel: Kernel, features: Features): string => {
  const text = body(kernel, features)
  if (kernel.matrices) return matrixDirectives(kernel.matrices) + text
  return text.includes("subgroup") ? subgroupDirectives + text : text
}
