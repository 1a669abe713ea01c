/**
 * The product for many rows on a software driver, where fetching a weight costs as much as sixteen multiply-adds. A
 * lane fetches a deep block of W once and walks the rows with it, and the sums wait in the output between blocks.
 */
import { unroll, variants } from "../../Kernel.ts"
import { weightReader, type WeightType } from "../../Weight.ts"
import { sharing } from "../textureReads.ts"
import { fenced, nearIndex } from "../wgsl.ts"
import { blockTerm, factorTerms, kernelName, loadBias, loadBlock, matmulParams, multiplyAdd } from "./terms.ts"

/** With wider vectors, a block that is deep enough no longer fits a CPU's first cache. */
export const stationaryLanes = 8

const { fetched, fetchRun } = sharing(stationaryLanes)

/** The depths of a block, best first. A shallower one spends more on its sums than it saves. */
export const depths: ReadonlyArray<number> = [192, 256, 128]

/** LoRA's factor is held like a block, so the count of ranks is part of the kernel, in steps of this many. */
export const rankStep = 16
export const mostRanks = 64

interface Variant {
  readonly forward: boolean
  readonly dtype: WeightType
  readonly depth: number
  readonly ranks: number
}

export const stationaryKernel = variants(({ depth, dtype, forward, ranks }: Variant) => {
  const lora = (r: number): string => multiplyAdd(0, `low${r >> 2}[${r % 4}]`, `factor${r}.low`, `factor${r}.high`)
  const loraQuad = (quad: number): string => /* wgsl */ `
    if (ranks.x + ${4 * quad}u < ranks.y) {
      let low${quad} = low[${nearIndex(`(row * p.ranks + ranks.x) / 4u + ${quad}u`)}];
      ${unroll(4, (r) => lora(4 * quad + r))}
    }`
  return {
    name: kernelName(forward),
    lanes: stationaryLanes,
    // A workgroup takes `span` rows.
    params: { ...matmulParams, span: "u32" },
    bindings: {
      input: "texture",
      weight: "texture",
      low: "read vec4f",
      factor: "read f32",
      bias: "read f32",
      plus: "read vec4f",
      output: "write vec4f"
    },
    declarations: weightReader(dtype) + factorTerms(forward),
    main: /* wgsl */ `
      let colTiles = (p.outputs + 8u * LANES - 1u) / (8u * LANES);
      let col = (group % colTiles * LANES + lane) * 8u;
      let first = group / colTiles * p.span;
      let end = min(p.rows, first + p.span);
      ${loadBias}
      ${unroll(ranks, (r) => `var factor${r} = Chunk();`)}
      let ranks = ranksOf(group % colTiles * 8u * LANES, 8u * LANES);
      for (var r = 0u; r < ranks.y - ranks.x; r++) {
        let f = factorChunk(col, ranks.x + r);
        ${unroll(ranks, (r) => `if (r == ${r}u) { factor${r} = f; }`)}
      }

      for (var k = 0u; k < p.inputs; k += ${depth}u) {
        ${unroll(depth / 8, (block) => loadBlock(`w${block}_`, { dtype, forward }, `(k + ${8 * block}u)`))}
        for (var row = first; row < end; row++) {
          ${fetchRun("a", "input", "(row * p.inputStride + p.inputFirst + k) / 4u", depth)}
          let at = (row * p.outputStride + p.outputFirst + col) / 4u;
          var left0 = initial.low;
          var right0 = initial.high;
          if (k > 0u || p.accumulate == 1u) { left0 = output[at]; right0 = output[at + 1u]; }
          if (k == 0u) { ${unroll(ranks / 4, loraQuad)} }
          ${fenced(
            0,
            unroll(depth, (k) => blockTerm(`w${k >> 3}_`, forward, 0, k % 8, fetched("a", k)))
          )}
          if (p.hasPlus == 1u && k + ${depth}u == p.inputs) { left0 += plus[at]; right0 += plus[at + 1u]; }
          if (col < p.outputs) { output[at] = left0; output[at + 1u] = right0; }
        }
      }`
  }
})
