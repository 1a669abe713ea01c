/**
 * LoRA's thin products, from copies in textures. In both, a lane keeps a few sums for each of sixteen ranks, and each term
 * is a value of the lane's own times one that all the lanes share. A projection adds in the order of its plain kernel.
 */
import { unroll, variants } from "../../Kernel.ts"
import { sharing, textureQuad, textureRun } from "../textureReads.ts"
import { fenced } from "../wgsl.ts"
import { ownRanks, ranks, type Side, thinParams } from "./kernels.ts"
import { spanTerms } from "./spans.ts"

/** The sums that a lane keeps for each rank. */
export const ownVectors = 4

const eachSum = (line: (sum: string, r: number, c: number) => string): string =>
  unroll(ownVectors, (c) => unroll(ranks, (r) => line(`sum${r}_${c}`, r, c)))

type Term = (index: number, step: number) => string

/** Eight sums at a time, which is what a CPU's registers hold. */
const addTerms = (steps: number, common: Term, own: Term): string => {
  const together = 8 / ownVectors
  const term = (r: number, step: number): string =>
    `{ let value = ${common(r, step)}; ${unroll(ownVectors, (c) => `sum${r}_${c} = fma(${own(c, step)}, value, sum${r}_${c});`)} }`
  return unroll(ranks / together, (batch) =>
    fenced(
      batch,
      unroll(steps, (step) => unroll(together, (r) => term(batch * together + r, step)))
    )
  )
}

/** Fetches sixteen ranks from `r` of `count` rows of a tensor that has ranks for columns. Four lanes take each row. */
const fetchRanks = (lanes: number, source: string, count: number, rowStart: (step: string) => string): string =>
  unroll((4 * count) / lanes, (i) => {
    const start = `${rowStart(`${(i * lanes) / 4}u + lane / 4u`)} + r`
    return `let ranks_${i} = ${textureQuad(source, `(${start}) / 4u + lane % 4u`)};`
  })

const rankOf =
  (lanes: number): Term =>
  (r, step) =>
    sharing(lanes).fetched("ranks", step * ranks + r)

/** A lane owns four rows. */
export const texturedProjectKernel = variants(({ lanes, side }: { lanes: number; side: Side }) => {
  const { fetched, fetchRun } = sharing(lanes)
  const run = textureRun(lanes)
  const fetchFactor =
    side === "a"
      ? unroll(ranks, (j) => fetchRun(`rank${j}`, "factor", `((r + ${j}u) * p.rankStride + col) / 4u`, run))
      : fetchRanks(lanes, "factor", run, (step) => `(span.base + col + ${step}) * p.rank`)
  const fetchOwn = (c: number): string =>
    unroll(
      run / 4,
      (q) => `let own${c}_${q} = ${textureQuad("wide", `(row${c} * p.stride + span.first + col) / 4u + ${q}u`)};`
    )
  const store = (c: number, q: number): string => /* wgsl */ `
    if (row${c} < p.rows && r + ${4 * q}u < p.rank) {
      low[(row${c} * p.ranks + lowFirst + r) / 4u + ${q}u] = vec4f(${unroll(4, (j) => `sum${4 * q + j}_${c}`, ", ")}) * p.scale;
    }`
  const factorOf: Term = side === "a" ? (j, step) => fetched(`rank${j}`, step) : rankOf(lanes)
  return {
    name: "lora project",
    lanes,
    params: { ...thinParams, scale: "f32" },
    bindings: { wide: "texture", factor: "texture", low: "write vec4f" },
    declarations: spanTerms,
    main: /* wgsl */ `
      ${ownRanks}
      ${unroll(ownVectors, (c) => `let row${c} = (tile * ${ownVectors}u + ${c}u) * LANES + lane;`)}
      ${eachSum((sum) => `var ${sum} = 0.0;`)}
      for (var col = 0u; col < span.cols; col += ${run}u) {
        ${fetchFactor}
        ${unroll(ownVectors, fetchOwn)}
        ${addTerms(run, factorOf, (c, step) => `own${c}_${step >> 2}[${step % 4}]`)}
      }
      ${unroll(ownVectors, (c) => unroll(ranks / 4, (q) => store(c, q)))}`
  }
})

const outerRows = 16

/** A lane owns four columns. Past the end the last row is read again, and multiplied by zero. */
export const texturedOuterKernel = variants((lanes: number) => ({
  name: "lora gradient",
  lanes,
  params: thinParams,
  bindings: { wide: "texture", low: "texture", gradient: "write f32" },
  declarations: spanTerms,
  main: /* wgsl */ `
    ${ownRanks}
    if (tile * LANES * ${ownVectors}u >= span.cols) { return; }
    let col = (tile * LANES + lane) * ${ownVectors}u;
    ${eachSum((sum) => `var ${sum} = 0.0;`)}
    for (var row = 0u; row < p.rows; row += ${outerRows}u) {
      ${fetchRanks(lanes, "low", outerRows, (step) => `min(row + ${step}, p.rows - 1u) * p.ranks + lowFirst`)}
      ${unroll(
        outerRows,
        (i) => /* wgsl */ `
          let wide${i} = ${textureQuad("wide", `(min(row + ${i}u, p.rows - 1u) * p.stride + span.first + col) / 4u`)};
          let own${i} = wide${i} * f32(row + ${i}u < p.rows);`
      )}
      ${addTerms(outerRows, rankOf(lanes), (c, step) => `own${step}[${c}]`)}
    }
    for (var j = 0u; j < min(${ranks}u, p.rank - r); j++) {
      var sums = vec4f();
      ${unroll(ranks, (j) => `if (j == ${j}u) { sums = vec4f(${unroll(ownVectors, (c) => `sum${j}_${c}`, ", ")}); }`)}
      ${unroll(ownVectors, (c) => `gradient[(r + j) * p.rankStride + (span.base + col + ${c}u) * p.colStride] += sums[${c}];`)}
    }`
}))
