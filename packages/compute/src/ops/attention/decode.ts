/**
 * The forward pass for a few rows, from copies in textures. There are too few queries to fill the lanes, so a lane takes a
 * key for the scores, and then a part of each value head for the sums. It adds in the order of the other kernel.
 */
import { unroll, variants } from "../../Kernel.ts"
import { sharing, textureQuad, textureRun } from "../textureReads.ts"
import { fenced, lowest } from "../wgsl.ts"
import { headParams, type Windowed, oldestFor } from "./family.ts"
import { ownTile, softmaxTerms } from "./softmax.ts"

interface Variant extends Windowed {
  readonly lanes: number
  readonly size: number
  /** Query heads to a key head. */
  readonly share: number
  readonly rows: number
}

const fetchKey = (quad: number): string => `let key${quad} = ${textureQuad("k", `at + ${quad}u`)};`

export const decodeKernel = variants(({ lanes, rows, share, size, windowed }: Variant) => {
  const { acrossLanes, fetched, fetchRun, fromLane } = sharing(lanes)
  const runCount = size / textureRun(lanes)
  const runs = (line: (run: number) => string): string => unroll(runCount, line)
  const eachQuery = (row: number, line: (n: number, member: number) => string): string =>
    unroll(share, (member) => line(row * share + member, member))
  const headAt = (row: number, member: number): string =>
    `((min(firstRow + ${row}u, lastRow) * p.keyHeads + keyHead) * ${share}u + ${member}u)`

  const prepare = (row: number): string =>
    eachQuery(
      row,
      (n, member) => /* wgsl */ `
        ${fetchRun(`query${n}`, "q", `${headAt(row, member)} * HEAD`, size)}
        ${unroll(size, (at) => `let q${n}_${at} = ${fetched(`query${n}`, at)} * SCORE_SCALE;`)}
        ${runs((run) => `var o${n}_${run} = vec4f();`)}
        var highest${n} = ${lowest};
        var total${n} = 0.0;`
    )
  const weigh = (row: number, n: number): string => /* wgsl */ `
    let seen${n} = (seenBy & ${2 ** row}u) != 0u;
    var risen${n} = max(highest${n}, select(${lowest}, round(score${n}), seen${n}));
    ${acrossLanes(`risen${n}`, (a, b) => `max(${a}, ${b})`)}
    let keep${n} = power(highest${n} - risen${n});
    highest${n} = risen${n};
    let weights${n} = select(0.0, weightOf(score${n}, risen${n}), seen${n});`
  const accumulate = (n: number): string => /* wgsl */ `
    total${n} *= keep${n};
    ${runs((run) => `o${n}_${run} *= keep${n};`)}
    ${unroll(
      lanes,
      (u) => /* wgsl */ `{
        let weight = ${fromLane(`weights${n}`, u)};
        total${n} += weight;
        ${runs((run) => `o${n}_${run} = fma(vec4f(weight), value${u}_${run}, o${n}_${run});`)}
      }`
    )}`
  const attend = (row: number): string => /* wgsl */ `
    if ((seenByAny & ${2 ** row}u) != 0u) {
      ${eachQuery(row, (n) => `var score${n} = 0.0;`)}
      ${unroll(size, (at) => eachQuery(row, (n) => `score${n} = fma(q${n}_${at}, key${at >> 2}[${at % 4}], score${n});`))}
      ${eachQuery(row, (n) => weigh(row, n))}
      ${eachQuery(row, (n) => fenced(n, accumulate(n)))}
    }`
  const store = (row: number): string => /* wgsl */ `
    if (firstRow + ${row}u <= lastRow) {
      ${eachQuery(
        row,
        (n, member) => /* wgsl */ `
          ${runs((run) => `o[${headAt(row, member)} * HEAD + lane * ${runCount}u + ${run}u] = o${n}_${run} / total${n};`)}
          if (lane == 0u) { logSums[${headAt(row, member)}] = highest${n} + log2(total${n}); }`
      )}
    }`

  return {
    name: "attention (decoding)",
    lanes,
    params: headParams,
    bindings: {
      tiles: "read vec4u",
      keys: "read vec4u",
      ranges: "read vec2u",
      q: "texture",
      k: "texture",
      v: "texture",
      o: "write vec4f",
      logSums: "write f32"
    },
    declarations: `const HEAD = ${size / 4}u; ${oldestFor({ windowed })} ${softmaxTerms(size)}`,
    main: /* wgsl */ `
      ${ownTile}
      let firstRow = tile.x / ${share}u;
      let lastRow = (tile.y - 1u) / ${share}u;
      ${unroll(rows, prepare)}
      for (var range = tile.z; range < tile.w; range++) {
        let span = ranges[range];
        for (var next = span.x; next < span.y; next += LANES) {
          let entry = keys[min(next + lane, span.y - 1u)];
          let at = (entry.z * p.keyHeads + keyHead) * HEAD;
          // A bit for each row.
          let viewers = ${unroll(rows, (row) => `(u32(sees(viewerAt(firstRow + ${row}u), entry.xyw)) << ${row}u)`, " | ")};
          let seenBy = select(0u, viewers, next + lane < span.y);
          var seenByAny = seenBy;
          ${acrossLanes("seenByAny", (a, b) => `(${a} | ${b})`)}
          ${unroll(lanes, (u) => `let at${u} = ${fromLane("at", u)} + lane * ${runCount}u;`)}
          // The first fetches each touch new cache lines, so that the misses overlap.
          ${unroll(4, (first) => unroll(size / 16, (line) => fetchKey(4 * line + first)))}
          ${runs((run) => unroll(lanes, (u) => `let value${u}_${run} = ${textureQuad("v", `at${u} + ${run}u`)};`))}
          ${unroll(rows, attend)}
        }
      }
      ${unroll(rows, store)}`
  }
})
