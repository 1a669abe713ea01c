/**
 * WGSL for a workgroup that owns OWN heads and visits the other side in blocks of BLOCK. It makes two matrix products:
 *
 *   dots   [OWN][BLOCK] = own [OWN][d] · visitedᵀ [d][BLOCK]
 *   sums   [OWN][d]    += weights [OWN][BLOCK] · visited [BLOCK][d]
 *
 * A quad is four own heads. For `dots`, both operands pass through workgroup memory 32 values at a time, and a lane
 * owns one quad by a few columns, each a vec4f. For `sums`, the weights are in workgroup memory, and the lanes spread
 * over d. A lane uses each visited value for all of its quads, so it reads them straight from the buffer, coalesced.
 *
 * One lane adds all the terms of each result, in order, so neither product depends on where a head is in its tile.
 */
import { unroll } from "../../../Kernel.ts"
import { block, lanes, type Shape } from "./shape.ts"

export interface Tile {
  readonly declarations: string
  /** Takes the own heads. `head` is the number of the head that `own` counts, from `tile.x` to before `tile.y`. */
  readonly begin: (head: string) => string
  /** A vector with an expression for each of the lane's quad, given its count. Past the tile's end, the last repeats. */
  readonly quad: (type: string, value: (own: string) => string) => string
  /** Visits `from` to before `to`, a block at a time from `start`. `head` is the number of the head `visited`. */
  readonly overBlocks: (from: string, to: string, head: string, body: string) => string
  /** A line for each of the lane's columns, given its number and its place in the block. */
  readonly columns: (line: (j: number, column: string) => string) => string
  /** `${name}${j}` becomes the inner products of the lane's quad of `own` with its column j of `visited`. */
  readonly dots: (name: string, own: string, visited: string) => string
  /** Declares sums that start from zero. */
  readonly zeros: (sum: string) => string
  /** Declares sums that carry on from the binding of their name. */
  readonly resume: (sum: string) => string
  /** Own head i of `sum` is multiplied by value i % 4 of `factors[i / 4]`. */
  readonly scale: (sum: string, factors: string) => string
  /** Shares `${weight}${j}` with the workgroup. A barrier must separate this from an earlier `dots` or `accumulate`. */
  readonly publish: (weight: string) => string
  /** `sum` gains the block's heads of `visited`, times the published weights. Columns past the end must weigh 0. */
  readonly accumulate: (sum: string, visited: string) => string
  /** Writes sums to the binding of their name, `offset` heads further on. */
  readonly store: (sum: string, offset?: string) => string
}

/** Vectors of each head that are staged together: 128 bytes, which is one transaction of a GPU's memory. */
const chunk = 8
/** Visited heads that are loaded before any is used, to hide the latency. */
const burst = 4

export const tileOf = ({ own, sumLanes, sumVectors }: Shape): Tile => {
  const quads = own / 4
  const across = lanes / quads
  const columns: Tile["columns"] = (line) => unroll(block / across, (j) => line(j, `(column + ${j * across}u)`))

  const sumDown = lanes / sumLanes
  // Quads alternate between the rows of lanes, so that a tile with few heads still uses them all.
  const sumQuads = (line: (n: number, quad: string) => string): string =>
    unroll(quads / sumDown, (n) => line(n, `(sumQuad + ${n * sumDown}u)`))
  const vectors = (line: (i: number, vector: string) => string): string =>
    unroll(sumVectors, (i) => line(i, `(sumVector + ${i * sumLanes}u)`))
  const inQuad = (
    sum: string,
    n: number,
    line: (name: string, r: number, i: number, vector: string) => string
  ): string => unroll(4, (r) => vectors((i, vector) => line(`${sum}${4 * n + r}_${i}`, r, i, vector)))
  const sums = (sum: string, line: (name: string, place: string, vector: string) => string): string =>
    sumQuads((n, quad) => inQuad(sum, n, (name, r, _, vector) => line(name, `4u * ${quad} + ${r}u`, vector)))

  const staged = (count: number, line: (n: number, place: string) => string): string =>
    unroll((count * chunk) / lanes, (n) => line(n, `(lane / CHUNK + ${(n * lanes) / chunk}u)`))

  return {
    declarations: /* wgsl */ `
      const OWN = ${own}u;
      const BLOCK = ${block}u;
      const ACROSS = ${across}u;
      const CHUNK = ${chunk}u;
      // Odd, so that lanes which read or write the same vector of neighbouring heads use different banks.
      const PITCH = CHUNK + 1u;
      var<workgroup> ownHeads: array<u32, OWN>;
      var<workgroup> visitedHeads: array<u32, BLOCK>;
      var<workgroup> ownStage: array<vec4f, OWN * PITCH>;
      // For each column, a chunk of its head, and later its weight for each quad. 16 KiB has no room for both.
      var<workgroup> blockStage: array<vec4f, BLOCK * PITCH>;
      fn weightsOf(scores: vec4f, highest: vec4f) -> vec4f {
        return exp2(clamp(scores - highest, vec4f(-126.0), vec4f()));
      }`,

    begin: (head) => /* wgsl */ `
      let ownCount = tile.y - tile.x;
      let quad = lane / ACROSS;
      let column = lane % ACROSS;
      let sumQuad = lane / ${sumLanes}u;
      let sumVector = lane % ${sumLanes}u;
      if (lane < OWN) {
        let own = min(tile.x + lane, tile.y - 1u);
        ownHeads[lane] = ${head};
      }
      workgroupBarrier();`,

    quad: (type, value) => `${type}(${unroll(4, (r) => value(`min(tile.x + 4u * quad + ${r}u, tile.y - 1u)`), ", ")})`,

    overBlocks: (from, to, head, body) => /* wgsl */ `
      for (var start = ${from}; start < ${to}; start += BLOCK) {
        let count = min(BLOCK, ${to} - start);
        if (lane < BLOCK) {
          // Columns past the end repeat the last, because another slot may hold a NaN, which no weight cancels.
          let visited = start + min(lane, count - 1u);
          visitedHeads[lane] = ${head};
        }
        workgroupBarrier();
        ${body}
        workgroupBarrier();
      }`,

    columns,

    dots: (name, ownSource, visited) => /* wgsl */ `
      ${columns((j) => `var ${name}${j} = vec4f();`)}
      for (var first = 0u; first < p.vectors; first += CHUNK) {
        let vector = min(first + lane % CHUNK, p.vectors - 1u);
        ${staged(own, (n, place) => `let own${n} = ${ownSource}At(ownHeads[${place}], vector);`)}
        ${staged(block, (n, place) => `let visited${n} = ${visited}At(visitedHeads[${place}], vector);`)}
        workgroupBarrier();
        ${staged(own, (n, place) => `ownStage[${place} * PITCH + lane % CHUNK] = own${n};`)}
        ${staged(block, (n, place) => `blockStage[${place} * PITCH + lane % CHUNK] = visited${n};`)}
        workgroupBarrier();
        if (4u * quad < ownCount) {
          for (var i = 0u; i < min(CHUNK, p.vectors - first); i++) {
            let a = transpose(mat4x4f(${unroll(4, (r) => `ownStage[(4u * quad + ${r}u) * PITCH + i]`, ", ")}));
            ${columns((j, column) => `let b${j} = blockStage[${column} * PITCH + i];`)}
            ${unroll(4, (c) => columns((j) => `${name}${j} = fma(a[${c}], vec4f(b${j}[${c}]), ${name}${j});`))}
          }
        }
      }`,

    zeros: (sum) => sums(sum, (name) => `var ${name} = vec4f();`),

    resume: (sum) =>
      sums(sum, (name, place, vector) => `var ${name} = ${sum}At(ownHeads[${place}], min(${vector}, p.vectors - 1u));`),

    scale: (sum, factors) =>
      sumQuads((n, quad) => `{ let by = ${factors}[${quad}]; ${inQuad(sum, n, (name, r) => `${name} *= by[${r}];`)} }`),

    publish: (weight) => /* wgsl */ `
      ${columns((j, column) => `blockStage[${column} * PITCH + quad] = ${weight}${j};`)}
      workgroupBarrier();`,

    accumulate: (sum, visited) => {
      const load = (b: number): string => /* wgsl */ `
        let head${b} = visitedHeads[at + ${b}u];
        ${vectors((i, vector) => `let values${b}_${i} = ${visited}At(head${b}, min(${vector}, p.vectors - 1u));`)}`
      const add = (n: number, quad: string, b: number): string => /* wgsl */ `
        let by${b} = blockStage[(at + ${b}u) * PITCH + ${quad}];
        ${inQuad(sum, n, (name, r, i) => `${name} = fma(vec4f(by${b}[${r}]), values${b}_${i}, ${name});`)}`
      return /* wgsl */ `
        if (4u * sumQuad < ownCount && sumVector < p.vectors) {
          for (var at = 0u; at < count; at += ${burst}u) {
            ${unroll(burst, load)}
            ${sumQuads((n, quad) => `if (4u * ${quad} < ownCount) { ${unroll(burst, (b) => add(n, quad, b))} }`)}
          }
        }`
    },

    store: (sum, offset = "0u") =>
      sums(
        sum,
        (name, place, vector) =>
          `if (${place} < ownCount && ${vector} < p.vectors) { ${sum}Put(${offset} + ownHeads[${place}], ${vector}, ${name}); }`
      )
  }
}
