/**
 * Per-token losses and their gradient. A target is a token that should follow a row of logits, with a weight w; rows
 * that episodes share have several. With ℓ the target's log-probability and slope = ∂loss/∂ℓ:
 *
 *   ∂loss/∂logits[v] = Σ over the row's targets of slope·([v = token] − softmax(z)[v]) / temperature
 */
import type { Arena } from "../device/Arena.ts"
import { variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import type { Distribution } from "./logSoftmax.ts"

/** Each is WGSL for vec2f(loss, slope), from `logprob` and `weight`. */
const losses = {
  /** −w·ℓ. */
  likelihood: "vec2f(-weight * logprob, -weight)",
  /** −w·ρ, where w is the advantage and ρ = exp(ℓ − ℓ detached). On policy ρ is 1, so clipping has nothing to do. */
  grpo: "vec2f(-weight, -weight)"
} as const

export type Loss = keyof typeof losses

export interface Target {
  readonly token: number
  readonly weight: number
}

export interface Scored {
  /** [targets][4]: log-probability, loss, entropy and slope, in the order given. */
  readonly results: Tensor
  readonly targets: Tensor
  /** [m][2]: each row's first target, and one past its last. */
  readonly ranges: Tensor
}

const lossKernel = variants(({ lanes, loss }: { lanes: number; loss: Loss }) => ({
  name: "loss",
  lanes,
  params: { cols: "u32", temperature: "f32" },
  bindings: {
    targets: "read vec2u",
    weights: "read f32",
    logits: "read f32",
    statistics: "read vec2f",
    results: "write vec4f"
  },
  main: /* wgsl */ `
    if (thread >= p.rows) { return; }
    let row = targets[thread].x;
    let weight = weights[thread];
    let logprob = logits[row * p.cols + targets[thread].y] / p.temperature - statistics[row].x;
    let loss = ${losses[loss]};
    results[thread] = vec4f(logprob, loss.x, statistics[row].y, loss.y);`
}))

/** `byRow` has the targets of each row of the logits. */
export const tokenLoss = (
  arena: Arena,
  { logits, statistics, temperature }: Distribution,
  byRow: ReadonlyArray<ReadonlyArray<Target>>,
  loss: Loss
): Scored => {
  const { lanes } = arena.device.tuning
  let count = 0
  const ranges = arena.indices(
    byRow.flatMap((own) => [count, (count += own.length)]),
    2
  )
  const targets = arena.indices(
    byRow.flatMap((own, row) => own.flatMap(({ token }) => [row, token])),
    2
  )
  const weights = arena.upload(Float32Array.from(byRow.flat(), ({ weight }) => weight))
  const results = arena.empty(count, 4)
  arena.device.dispatch(lossKernel({ lanes, loss }), {
    split: { targets, weights, results },
    whole: { logits, statistics },
    params: { cols: logits.cols, temperature },
    groups: (rows) => ceilDiv(rows, lanes)
  })
  return { results, targets, ranges }
}

const gradientKernel = variants((lanes: number) => ({
  name: "loss backward",
  lanes,
  params: { cols: "u32", temperature: "f32" },
  bindings: {
    ranges: "read vec2u",
    targets: "read vec2u",
    results: "read vec4f",
    statistics: "read vec2f",
    logits: "write f32"
  },
  main: /* wgsl */ `
    let range = ranges[group];
    let start = group * p.cols;
    var slopes = 0.0;
    for (var t = range.x; t < range.y; t++) { slopes += results[t].w; }
    let logSum = statistics[group].x;
    for (var c = lane; c < p.cols; c += LANES) {
      logits[start + c] = -slopes / p.temperature * exp(logits[start + c] / p.temperature - logSum);
    }
    // Each column is written by the lane that wrote it above, so no barrier is needed.
    for (var t = range.x; t < range.y; t++) {
      let token = targets[t].y;
      if (token % LANES == lane) { logits[start + token] += results[t].w / p.temperature; }
    }`
}))

/** The gradient of the summed loss. It takes the logits' place. */
export const tokenLossBackward = (
  arena: Arena,
  { logits, statistics, temperature }: Distribution,
  { ranges, results, targets }: Scored
): Tensor => {
  arena.device.dispatch(gradientKernel(arena.device.tuning.vocabularyLanes), {
    split: { logits, statistics, ranges },
    whole: { targets, results },
    params: { cols: logits.cols, temperature },
    groups: (rows) => rows
  })
  return logits
}
