/**
 * Attention in two steps. A path is cut into segments at fixed positions, and a workgroup attends to one of them:
 *
 *   highest = ⌈max score⌉      total = Σ 2^(score − highest)      part = Σ 2^(score − highest)·v
 *
 * Scores are in base 2, and `parts` is [segments][m][queries · d]. A second kernel merges the segments in order, so
 * that o = Σ part / Σ total at a common `highest`. So a few queries with a long path still fill the device. Prefill
 * takes the same two steps, over the same segments and blocks, and therefore gives the same bits.
 */
import type { Device } from "../../../device/Device.ts"
import { type Kernel, variants } from "../../../Kernel.ts"
import { byteLength, ceilDiv } from "../../../Tensor.ts"
import { lowest } from "../../wgsl.ts"
import type { Attended, KeyTable } from "../family.ts"
import type { AttentionLayout } from "../layout.ts"
import { headBindings, sizeParams, sizesOf } from "./heads.ts"
import { pathBindings, pathLength } from "./path.ts"
import { lanes, queryShape, segment, type Shape } from "./shape.ts"

/** One round covers `segments` from `firstSegment` on. The batch has `heads` query heads in all. */
export const segmentParams = { ...sizeParams, firstSegment: "u32", segments: "u32", heads: "u32" } as const

export const powerOfTwo = /* wgsl */ `
  // 2 to a whole power of at most 127. It is exact, which exp2 need not be, so that rescaling never rounds.
  fn powerOfTwo(power: f32) -> f32 { return bitcast<f32>(u32(127.0 + max(power, -127.0)) << 23u); }`

export const segmentDeclarations = `const SEGMENT = ${segment}u; ${pathLength}`

/** The workgroup's `tile`, `keyHead` and `part`, which is `begin` to before `end` of a path of `positions`. */
export const ownSegment = /* wgsl */ `
  // Neighbouring workgroups take the same segment, so that they find its keys in the cache.
  let part = group / p.keyHeads / p.rows;
  let tile = tiles[group / p.keyHeads % p.rows];
  let keyHead = group % p.keyHeads;
  let positions = pathLength(tile);
  let begin = (p.firstSegment + part) * SEGMENT;
  let end = min(begin + SEGMENT, positions);
  if (begin >= end) { return; }`

/** Between rounds, `o` holds the merged part and `merged` its highest and total. A tile's last round divides. */
const mergeKernel = variants(({ aligned, own }: Pick<Shape, "aligned" | "own">) => {
  const { bindings, declarations } = headBindings(aligned, { parts: "read", o: "write" })
  return {
    name: "attention (merge)",
    lanes,
    params: segmentParams,
    bindings: {
      ...pathBindings,
      ...bindings,
      partStatistics: "read vec2f",
      merged: "write vec2f",
      logSums: "write f32"
    },
    declarations: `${declarations} ${segmentDeclarations} ${powerOfTwo} var<workgroup> after: array<vec2f, ${own}>;`,
    main: /* wgsl */ `
      let tile = tiles[group / p.keyHeads];
      let keyHead = group % p.keyHeads;
      let ownCount = tile.y - tile.x;
      let segments = (pathLength(tile) + SEGMENT - 1u) / SEGMENT;
      if (segments <= p.firstSegment) { return; }
      let remaining = segments - p.firstSegment;

      for (var at = lane; at < ownCount * p.vectors; at += LANES) {
        let head = headOf(tile.x + at / p.vectors, keyHead);
        let vector = at % p.vectors;
        var known = vec2f(${lowest}, 0.0);
        var sum = vec4f();
        if (p.firstSegment > 0u) {
          known = merged[head];
          sum = oAt(head, vector);
        }
        for (var part = 0u; part < min(remaining, p.segments); part++) {
          let next = partStatistics[part * p.heads + head];
          let highest = max(known.x, next.x);
          let keep = powerOfTwo(known.x - highest);
          let take = powerOfTwo(next.x - highest);
          known = vec2f(highest, fma(known.y, keep, next.y * take));
          sum = fma(sum, vec4f(keep), partsAt(part * p.heads + head, vector) * take);
        }
        if (remaining <= p.segments) { sum /= known.y; }
        oPut(head, vector, sum);
        if (vector == 0u) { after[at / p.vectors] = known; }
      }

      // Every lane has read \`merged\` before it changes.
      storageBarrier();
      workgroupBarrier();
      if (lane < ownCount) {
        let head = headOf(tile.x + lane, keyHead);
        merged[head] = after[lane];
        logSums[head] = after[lane].x + log2(after[lane].y);
      }`
  }
})

/**
 * The forward pass, with a `kernel` that fills `parts` and `partStatistics`. The commands depend only on the tensors'
 * shapes and on the number of segments in the longest path, so they serve again while the paths grow.
 */
export const attendInSegments = (
  device: Device,
  kernel: Kernel,
  { heads, keys, pairs, ranges, tiles }: AttentionLayout,
  attended: Attended<KeyTable>
): void => {
  const { q } = attended
  if (q.rows === 0) return
  const shape = queryShape(heads.size)
  const allSegments = ceilDiv(pairs / q.rows, segment)
  // A round's parts take no more memory than the queries of a full batch.
  const room = Math.min(device.tuning.batchRows / q.rows, device.limits.bindingBytes / byteLength(q))
  const perRound = Math.min(allSegments, Math.max(1, Math.floor(room)))

  using scratch = device.arena()
  const whole = {
    ...attended,
    keys,
    ranges,
    parts: scratch.empty(perRound * q.rows, q.cols),
    partStatistics: scratch.empty(perRound * q.rows * heads.queries, 2),
    merged: scratch.empty(q.rows * heads.queries, 2)
  }
  for (let firstSegment = 0; firstSegment < allSegments; firstSegment += perRound) {
    const segments = Math.min(perRound, allSegments - firstSegment)
    const round = { ...sizesOf(heads), firstSegment, segments, heads: q.rows * heads.queries }
    const launch = { split: { tiles }, whole, params: round }
    device.dispatch(kernel, {
      ...launch,
      groups: (count) => count * heads.keyValues * segments,
      work: 4 * q.rows * segments * segment * q.cols
    })
    device.dispatch(mergeKernel({ aligned: shape.aligned, own: shape.own }), {
      ...launch,
      groups: (count) => count * heads.keyValues
    })
  }
}
