/**
 * One segment of a path on matrix units. `shared/segments.ts` has the shapes, and merges the results.
 *
 *   highest = ⌈max score⌉      total = Σ 2^(score − highest)      part = Σ 2^(score − highest)·v
 *
 * The queries stay in registers. Keys and then values become f16 on their way through one stage in workgroup memory,
 * 32 positions at a time, and each is read while the other is multiplied. A key's power goes into its score, and a
 * value's into its weight. Blocks lie at fixed positions and no scale is shared, so no row depends on its batch.
 */
import type { Device } from "../../../device/Device.ts"
import { variants } from "../../../Kernel.ts"
import { fenced, lowest } from "../../wgsl.ts"
import type { Attended, KeyTable } from "../family.ts"
import type { AttentionLayout } from "../layout.ts"
import { headBindings } from "../shared/heads.ts"
import { pathBindings, slotAt } from "../shared/path.ts"
import { attendInSegments, ownSegment, segmentDeclarations, segmentParams } from "../shared/segments.ts"
import { dotsOf } from "./dots.ts"
import { halfDeclarations, headRows, ownRow } from "./halves.ts"
import { panelOf, workgroupOperand } from "./panel.ts"
import { lanes, type MixedShape } from "./shape.ts"
import { raisedDeclarations, rescaleIfRaised, weightedSumOf } from "./weightedSum.ts"

const segmentKernel = variants((shape: MixedShape) => {
  const { bindings, declarations } = headBindings(shape.aligned, { q: "read", k: "read", v: "read", parts: "write" })
  const { declare, measure, read, write } = headRows(shape)
  const stage = workgroupOperand("stage", shape.width)
  const inStage = (vector: string): string => `stage[row * ${stage.stride} + ${vector}]`
  const scores = dotsOf(shape, "scores", { operand: stage, first: "0u", isHeld: true })
  const part = weightedSumOf(shape, "part", "scores")
  return {
    name: "attention (mixed)",
    lanes,
    matrices: shape.matrices,
    params: segmentParams,
    bindings: { ...pathBindings, keys: "read vec4u", ...bindings, partStatistics: "write vec2f" },
    declarations: /* wgsl */ `
      ${declarations} ${segmentDeclarations} ${slotAt} ${halfDeclarations} ${raisedDeclarations}
      ${stage.declaration} ${scores.declaration} ${part.declaration}
      var<workgroup> visitedHeads: array<u32, SEGMENT>;
      // Of each visited key, and of its value.
      var<workgroup> scales: array<vec2f, SIDE>;`,
    main: /* wgsl */ `
      ${ownSegment}
      ${ownRow}
      ${panelOf(shape.matrices).begin}
      let query = min(tile.x + row, tile.y - 1u);
      let head = headOf(query, keyHead);
      let position = positions - 1u - ((tile.y - 1u) / p.share - query / p.share);
      // Places past the end repeat the last, because another slot may hold a NaN, which no weight cancels.
      for (var at = lane; at < SEGMENT; at += LANES) {
        visitedHeads[at] = slotAt(tile, min(begin + at, end - 1u)) * p.keyHeads + keyHead;
      }

      ${declare("q")} ${read("q", "head")} ${measure("q")} ${write("q", inStage)}
      workgroupBarrier();
      ${scores.begin}
      ${declare("k")} ${read("k", "visitedHeads[row]")}
      ${part.begin}
      var highest = ${lowest};
      // Of the lane's own columns.
      var totals = vec4f();

      let turns = (end - begin + SIDE - 1u) / SIDE;
      for (var turn = 0u; turn < turns; turn++) {
        ${measure("k")}
        workgroupBarrier();
        ${write("k", inStage)}
        ${declare("v")} ${read("v", "visitedHeads[turn * SIDE + row]")}
        workgroupBarrier();
        ${scores.multiply(stage, "0u")}
        ${measure("v")}
        if (member == 0u) { scales[row] = vec2f(powerOfTwo(kPower), powerOfTwo(vPower)); }
        workgroupBarrier();
        ${write("v", inStage)}
        // Also in the last turn, since a condition would keep the old keys in registers.
        ${read("k", "visitedHeads[min(turn + 1u, turns - 1u) * SIDE + row]")}

        let columns = 4u * member + vec4u(0u, 1u, 2u, 3u);
        let scale = transpose(mat4x2f(scales[columns.x], scales[columns.y], scales[columns.z], scales[columns.w]));
        let seen = begin + turn * SIDE + columns <= vec4u(position);
        let score = (${scores.result} * p.scoreScale) * (scale[0] * powerOfTwo(qPower));
        let best = max(highest, rowMax(select(vec4f(${lowest}), ceil(score), seen)));
        // The total is of the weights as the product has them, so that what all values have in common stays exact.
        let weights = select(vec4f(), rounded(exp2(clamp(score - best, vec4f(-126.0), vec4f()))), seen);
        totals = totals * powerOfTwo(highest - best) + weights;
        partPower += highest - best;
        highest = best;

        ${part.weigh("weights * scale[1]")}
        ${rescaleIfRaised(part)}
        // Unfenced, AMD's compiler spills at the widest heads.
        ${fenced(0, part.add(stage, "0u"))}
      }

      let isLive = tile.x + row < tile.y;
      let place = part * p.heads + head;
      ${part.finish("isLive", (vector, value) => `partsPut(place, ${vector}, ${value});`)}
      let total = rowSum(totals);
      if (isLive && member == 0u) { partStatistics[place] = vec2f(highest, total); }`
  }
})

export const mixedForward = (
  device: Device,
  shape: MixedShape,
  layout: AttentionLayout,
  attended: Attended<KeyTable>
): void => attendInSegments(device, segmentKernel(shape), layout, attended)
