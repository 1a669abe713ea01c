/**
 * Top-k, then top-p over what that leaves, and min-p, in transformers' order. Each keeps the logits from some cutoff up,
 * ties included. For each row of logits[m][vocabulary], with z = logits / temperature:
 *
 *   cutoff = the highest of the three      logSum = log Σ exp(z), over the logits that are kept
 *
 * Nothing is sorted. A cutoff is found by bisection, whose ends move to the nearest logits, so few passes are needed.
 */
import type { Truncation } from "@effect-grpo/core"
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import type { Distribution } from "./logSoftmax.ts"
import { lowest } from "./wgsl.ts"

/** Logits that are closer than 2⁻³² of the row's range count as a tie. */
const mostPasses = 32

const kernel = variants((lanes: number) => ({
  name: "truncate",
  lanes,
  params: { cols: "u32", temperature: "f32", topK: "f32", topP: "f32", logMinP: "f32" },
  bindings: { logits: "read f32", kept: "write vec2f" },
  reductions: { merged: ["vec4f", "vec4f(a.x + b.x, min(a.y, b.y), max(a.z, b.z), 0.0)"] },
  declarations: /* wgsl */ `
    const LOWEST = ${lowest};
    struct Row { start: u32, highest: f32 }
    struct Split { above: f32, leastAbove: f32, greatestBelow: f32 }

    // Counts or weighs the logits from the pivot up. Without \`scans\` it only takes part in the workgroup's barriers.
    fn split(lane: u32, row: Row, pivot: f32, counts: bool, scans: bool) -> Split {
      var own = vec4f(0.0, -LOWEST, LOWEST, 0.0);
      let cols = select(0u, p.cols, scans);
      // In two levels, as in the log-softmax.
      for (var block = lane; block < cols; block += 64u * LANES) {
        var part = 0.0;
        for (var c = block; c < min(cols, block + 64u * LANES); c += LANES) {
          let logit = logits[row.start + c];
          if (logit >= pivot) {
            part += select(exp((logit - row.highest) / p.temperature), 1.0, counts);
            own.y = min(own.y, logit);
          } else { own.z = max(own.z, logit); }
        }
        own.x += part;
      }
      let total = merged(lane, own);
      return Split(total.x, total.y, total.z);
    }

    // The highest logit, from \`least\` up, that keeps the wanted count or weight.
    fn search(lane: u32, row: Row, least: f32, wanted: f32, counts: bool) -> f32 {
      var low = least;
      var high = row.highest;
      for (var turn = 0u; turn < ${mostPasses}u; turn++) {
        let middle = 0.5 * low + 0.5 * high;
        let isOpen = low < high;
        let at = split(lane, row, select(high, middle, middle > low), counts, isOpen);
        if (isOpen && at.above >= wanted) { low = at.leastAbove; } else if (isOpen) { high = at.greatestBelow; }
      }
      return low;
    }`,
  main: /* wgsl */ `
    let start = group * p.cols;
    var ends = vec4f(0.0, -LOWEST, LOWEST, 0.0);
    for (var c = lane; c < p.cols; c += LANES) {
      ends = vec4f(0.0, min(ends.y, logits[start + c]), max(ends.z, logits[start + c]), 0.0);
    }
    ends = merged(lane, ends);
    let row = Row(start, ends.z);

    var cutoff = ends.y;
    if (p.topK > 0.0) { cutoff = search(lane, row, cutoff, p.topK, true); }
    if (p.topP < 1.0) {
      let weight = split(lane, row, cutoff, false, true).above;
      cutoff = search(lane, row, cutoff, p.topP * weight, false);
    }
    cutoff = max(cutoff, row.highest + p.temperature * p.logMinP);
    let weight = split(lane, row, cutoff, false, true).above;
    if (lane == 0u) { kept[group] = vec2f(cutoff, log(weight) + row.highest / p.temperature); }`
}))

/** The distribution as it is, if the settings cut nothing. */
export const truncate = (
  arena: Arena,
  distribution: Distribution,
  { minP = 0, topK = 0, topP = 1 }: Truncation
): Distribution => {
  if (minP === 0 && topK === 0 && topP === 1) return distribution
  const { logits, temperature } = distribution
  const kept = arena.empty(logits.rows, 2)
  arena.device.dispatch(kernel(arena.device.tuning.vocabularyLanes), {
    split: { logits, kept },
    params: { cols: logits.cols, temperature, topK, topP, logMinP: Math.max(Math.log(minP), -1e30) },
    groups: (rows) => rows
  })
  return { ...distribution, kept }
}
