/**
 * Draws a token from softmax(z) as argmax(z − log E), where each token's E is exponential and is a hash of the draw's
 * key and the token. No state is carried, and no sum is formed, so a draw depends on nothing but its row and its key.
 * A greedy draw is argmax(z). A truncated draw passes over the logits below the cutoff; its log-probability and entropy
 * are still those of the whole distribution.
 */
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import type { Distribution } from "./logSoftmax.ts"
import { hashing, lowest } from "./wgsl.ts"

export interface Draw {
  /** The row of the logits. Draws may share one. */
  readonly row: number
  /** Seed, step, group, episode and position. */
  readonly key: readonly [number, number, number, number, number]
}

export interface Drawn {
  readonly token: number
  readonly logprob: number
  /** Of the distribution that it was drawn from. */
  readonly entropy: number
}

const drawWords = 6

const kernel = variants((lanes: number) => ({
  name: "sample",
  lanes,
  params: { cols: "u32", temperature: "f32", noise: "f32", truncated: "u32" },
  bindings: {
    draws: "read u32",
    logits: "read f32",
    statistics: "read vec2f",
    kept: "read vec2f",
    drawn: "write vec4f"
  },
  reductions: { best: ["vec2f", "select(a, b, b.x > a.x)"] },
  declarations: /* wgsl */ `
    ${hashing}
    // −log(1 − u). Unlikely tokens win when u is tiny, where only the series keeps its precision.
    fn exponential(bits: u32) -> f32 {
      let u = min((f32(bits) + 0.5) / 4294967296.0, 0.99999994);
      return select(-log(1.0 - u), u * (1.0 + u * (0.5 + u / 3.0)), u < 0.01);
    }`,
  main: /* wgsl */ `
    let row = draws[group * ${drawWords}u];
    var key = vec2u();
    for (var word = 1u; word < ${drawWords}u; word++) { key = fold(key, draws[group * ${drawWords}u + word]); }

    let cutoff = select(${lowest}, kept[row].x, p.truncated == 1u);
    var own = vec2f(${lowest}, 0.0);
    for (var token = lane; token < p.cols; token += LANES) {
      if (logits[row * p.cols + token] < cutoff) { continue; }
      let score = logits[row * p.cols + token] / p.temperature - p.noise * log(exponential(fold(key, token).x));
      own = select(own, vec2f(score, f32(token)), score > own.x);
    }
    let token = best(lane, own).y;
    if (lane == 0u) {
      let logprob = logits[row * p.cols + u32(token)] / p.temperature - statistics[row].x;
      drawn[group] = vec4f(token, logprob, statistics[row].y, 0.0);
    }`
}))

/** Apart from `sample`, because an upload in the middle of a round would cost a submission. */
export const uploadDraws = (arena: Arena, draws: ReadonlyArray<Draw>): Tensor =>
  arena.indices(
    draws.flatMap(({ key, row }) => [row, ...key]),
    drawWords
  )

export const sample = async (
  arena: Arena,
  { kept, logits, statistics, temperature }: Distribution,
  draws: Tensor,
  isGreedy = false
): Promise<ReadonlyArray<Drawn>> => {
  const drawn = arena.empty(draws.rows, 4)
  arena.device.dispatch(kernel(arena.device.tuning.vocabularyLanes), {
    split: { draws, drawn },
    whole: { logits, statistics, kept },
    params: { cols: logits.cols, temperature, noise: isGreedy ? 0 : 1, truncated: kept ? 1 : 0 },
    groups: (rows) => rows
  })
  const values = await arena.device.read(drawn)
  return Array.from({ length: draws.rows }, (_, index) => ({
    token: values[4 * index]!,
    logprob: values[4 * index + 1]!,
    entropy: values[4 * index + 2]!
  }))
}
