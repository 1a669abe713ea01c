/**
 * One segment of a path in f32, a block of keys at a time. `segments.ts` has the shapes, and merges the results.
 *
 *   highest = ⌈max score⌉      total = Σ 2^(score − highest)      part = Σ 2^(score − highest)·v
 */
import { unroll, variants } from "../../../Kernel.ts"
import { lowest } from "../../wgsl.ts"
import { type AttentionFamily, type Windowed, oldestFor } from "../family.ts"
import { headBindings } from "./heads.ts"
import { overPath, pathBindings, slotAt } from "./path.ts"
import { attendInSegments, ownSegment, powerOfTwo, segmentDeclarations, segmentParams } from "./segments.ts"
import { lanes, queryShape, type Shape } from "./shape.ts"
import { tileOf } from "./tile.ts"

const segmentKernel = variants((shape: Shape & Windowed) => {
  const tile = tileOf(shape)
  const { accumulate, begin, columns, dots, publish, scale, store, zeros } = tile
  const { bindings, declarations } = headBindings(shape.aligned, { q: "read", k: "read", v: "read", parts: "write" })
  const attendToBlock = /* wgsl */ `
    ${dots("score", "q", "k")}
    var best = highest;
    ${columns((j) => `score${j} *= p.scoreScale; best = select(best, max(best, ceil(score${j})), seen${j});`)}
    byLane[lane] = best;
    workgroupBarrier();
    for (var other = 0u; other < ACROSS; other++) { best = max(best, byLane[quad * ACROSS + other]); }
    let keep = vec4f(${unroll(4, (r) => `powerOfTwo(highest[${r}] - best[${r}])`, ", ")});
    highest = best;
    if (column == 0u) { keeps[quad] = keep; }
    ${columns((j) => `let weight${j} = select(vec4f(), weightsOf(score${j}, highest), seen${j});`)}
    total *= keep;
    ${columns((j) => `total += weight${j};`)}
    ${publish("weight")}
    ${scale("parts", "keeps")}
    ${accumulate("parts", "v")}`
  const putStatistics = (r: number): string => /* wgsl */ `
    if (4u * quad + ${r}u < ownCount) {
      partStatistics[offset + ownHeads[4u * quad + ${r}u]] = vec2f(highest[${r}], total[${r}]);
    }`
  return {
    name: "attention",
    lanes,
    params: segmentParams,
    bindings: { ...pathBindings, keys: "read vec4u", ...bindings, partStatistics: "write vec2f" },
    declarations: /* wgsl */ `
      ${declarations} ${tile.declarations} ${segmentDeclarations} ${powerOfTwo} ${slotAt} ${oldestFor(shape)}
      var<workgroup> byLane: array<vec4f, LANES>;
      var<workgroup> keeps: array<vec4f, OWN / 4u>;`,
    main: /* wgsl */ `
      ${ownSegment}
      ${begin("headOf(own, keyHead)")}
      ${zeros("parts")}
      var highest = vec4f(${lowest});
      // Of the lane's own columns.
      var total = vec4f();
      ${overPath(tile, attendToBlock)}

      let offset = part * p.heads;
      ${store("parts", "offset")}
      byLane[lane] = total;
      workgroupBarrier();
      if (column == 0u) {
        for (var other = 1u; other < ACROSS; other++) { total += byLane[lane + other]; }
        ${unroll(4, putStatistics)}
      }`
  }
})

export const forward: AttentionFamily["forward"] = ({ device }, layout, attended) =>
  attendInSegments(
    device,
    segmentKernel({ ...queryShape(layout.heads.size), windowed: layout.heads.window !== undefined }),
    layout,
    attended
  )
