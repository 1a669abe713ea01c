/**
 * A target is a token that should follow a row of logits; rows that episodes share have several. The kernels give each
 * target's log-probability ℓ, and take the gradient of any loss of those back to the logits. With derivative = ∂loss/∂ℓ:
 *
 *   ∂loss/∂logits[v] = Σ over the row's targets of derivative·([v = token] − softmax(z)[v]) / temperature
 *
 * With a truncated distribution, that softmax is over the logits that are kept, and is 0 for the others.
 */
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import type { Distribution } from "./logSoftmax.ts"
import { lowest } from "./wgsl.ts"

export interface Targets {
  /** [targets][2]: log-probability and entropy, in the order given. */
  readonly results: Tensor
  /** [targets][2]: row and token. */
  readonly targets: Tensor
  /** [m][2]: each row's first target, and one past its last. */
  readonly ranges: Tensor
}

const forward = variants((lanes: number) => ({
  name: "targets",
  lanes,
  params: { cols: "u32", temperature: "f32" },
  bindings: { targets: "read vec2u", logits: "read f32", statistics: "read vec2f", results: "write vec2f" },
  main: /* wgsl */ `
    if (thread >= p.rows) { return; }
    let row = targets[thread].x;
    let logprob = logits[row * p.cols + targets[thread].y] / p.temperature - statistics[row].x;
    results[thread] = vec2f(logprob, statistics[row].y);`
}))

/** `byRow` has the tokens for each row of the logits. */
export const targetLogprobs = (
  arena: Arena,
  { logits, statistics, temperature }: Distribution,
  byRow: ReadonlyArray<ReadonlyArray<number>>
): Targets => {
  const { lanes } = arena.device.tuning
  let count = 0
  const ranges = arena.indices(
    byRow.flatMap((own) => [count, (count += own.length)]),
    2
  )
  const targets = arena.indices(
    byRow.flatMap((own, row) => own.flatMap((token) => [row, token])),
    2
  )
  const results = arena.empty(count, 2)
  arena.device.dispatch(forward(lanes), {
    split: { targets, results },
    whole: { logits, statistics },
    params: { cols: logits.cols, temperature },
    groups: (rows) => ceilDiv(rows, lanes)
  })
  return { results, targets, ranges }
}

const backward = variants((lanes: number) => ({
  name: "targets backward",
  lanes,
  params: { cols: "u32", temperature: "f32", truncated: "u32" },
  bindings: {
    ranges: "read vec2u",
    targets: "read vec2u",
    derivatives: "read f32",
    statistics: "read vec2f",
    logits: "write f32"
  },
  main: /* wgsl */ `
    let range = ranges[group];
    let start = group * p.cols;
    var total = 0.0;
    for (var t = range.x; t < range.y; t++) { total += derivatives[t]; }
    // The statistics of a truncated distribution are its cutoff and its logSum.
    let kept = select(vec2f(${lowest}, statistics[group].x), statistics[group], p.truncated == 1u);
    for (var c = lane; c < p.cols; c += LANES) {
      let logit = logits[start + c];
      logits[start + c] = select(-total / p.temperature * exp(logit / p.temperature - kept.y), 0.0, logit < kept.x);
    }
    // Each column is written by the lane that wrote it above, so no barrier is needed.
    for (var t = range.x; t < range.y; t++) {
      let token = targets[t].y;
      if (token % LANES == lane) { logits[start + token] += derivatives[t] / p.temperature; }
    }`
}))

/** The gradient takes the logits' place. */
export const targetLogprobsBackward = (
  arena: Arena,
  { kept, logits, statistics, temperature }: Distribution,
  { ranges, targets }: Targets,
  derivatives: ReadonlyArray<number>
): Tensor => {
  arena.device.dispatch(backward(arena.device.tuning.vocabularyLanes), {
    split: { logits, statistics: kept ?? statistics, ranges },
    whole: { targets, derivatives: arena.upload(Float32Array.from(derivatives)) },
    params: { cols: logits.cols, temperature, truncated: kept ? 1 : 0 },
    groups: (rows) => rows
  })
  return logits
}
