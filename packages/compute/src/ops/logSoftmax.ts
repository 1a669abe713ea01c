/**
 * For each row of logits[m][vocabulary], with z = logits / temperature:
 *
 *   logSum = log Σ exp(z)      entropy = logSum − Σ softmax(z)·z
 *
 * A token's log-probability is z − logSum. Sampler and learner both take it from here, so they cannot disagree.
 */
import type { Arena } from "../device/Device.ts"
import type { Limits } from "../device/plan.ts"
import type { Tuning } from "../device/tuning.ts"
import { variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import { lowest } from "./wgsl.ts"

export interface Distribution {
  readonly logits: Tensor
  readonly temperature: number
  /** [m][2]: logSum and entropy. */
  readonly statistics: Tensor
  /** [m][2], from `truncate`: the least logit that can be drawn, and the logSum of those that can. */
  readonly kept?: Tensor
}

const kernel = variants((lanes: number) => ({
  name: "log-softmax",
  lanes,
  params: { cols: "u32", temperature: "f32" },
  bindings: { logits: "read f32", statistics: "write vec2f" },
  reductions: { greatest: ["f32", "max(a, b)"], total: ["vec2f", "a + b"] },
  main: /* wgsl */ `
    let start = group * p.cols;
    var own = ${lowest};
    for (var c = lane; c < p.cols; c += LANES) { own = max(own, logits[start + c]); }
    let highest = greatest(lane, own);

    // In two levels: added straight to a sum near 1, the smallest of 250,000 terms would be rounded away.
    var sums = vec2f();
    for (var block = lane; block < p.cols; block += 64u * LANES) {
      var part = vec2f();
      for (var c = block; c < min(p.cols, block + 64u * LANES); c += LANES) {
        let z = (logits[start + c] - highest) / p.temperature;
        part += exp(z) * vec2f(1.0, z);
      }
      sums += part;
    }
    sums = total(lane, sums);
    if (lane == 0u) {
      statistics[group] = log(sums.x) + vec2f(highest / p.temperature, -sums.y / sums.x);
    }`
}))

export const logSoftmax = (arena: Arena, logits: Tensor, temperature: number): Distribution => {
  const statistics = arena.empty(logits.rows, 2)
  arena.device.dispatch(kernel(arena.device.tuning.vocabularyLanes), {
    split: { logits, statistics },
    params: { cols: logits.cols, temperature },
    groups: (rows) => rows
  })
  return { logits, temperature, statistics }
}

/** How many rows of logits to hold at once, in one binding. */
export const logitChunkRows = (
  { limits, tuning }: { readonly limits: Pick<Limits, "bindingBytes">; readonly tuning: Pick<Tuning, "chunkBytes"> },
  vocabulary: number
): number => Math.max(1, Math.floor(Math.min(limits.bindingBytes, tuning.chunkBytes) / (4 * vocabulary)))
