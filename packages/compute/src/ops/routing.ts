/**
 * Which experts each of m tokens goes to, and how their results are combined. From the router's logits[m][experts], a
 * token takes the k highest, the earlier of equals first, with weights w = softmax(logits), over those k or over all:
 *
 *   y = plus + Σⱼ w[j]·result[j]      dlogits[e] = Σⱼ dw[j]·w[j]·([e is choice j] − softmax(logits)[e])
 *
 * A pair is a token and one of its choices. The experts take the pairs sorted by expert. Nothing is read back.
 */
import type { Arena } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import { reshape, type Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"
import { lowest } from "./wgsl.ts"

export interface Router {
  readonly active: number
  /** The softmax is over the chosen experts alone. */
  readonly renormalises: boolean
  /** [1][experts]: a further factor on each expert's result. */
  readonly scales?: Tensor | undefined
}

export interface Routing extends Router {
  readonly logits: Tensor
  /** [m][k]: each pair's expert, its weight, and its place among the sorted. */
  readonly choices: Tensor
  readonly weights: Tensor
  readonly places: Tensor
  /** [m][1]: the logarithm of the softmax's sum. */
  readonly logSums: Tensor
  /** [m · k][1]: each sorted pair's token. */
  readonly tokens: Tensor
  /** [experts + 1][1]: where each expert's pairs begin. */
  readonly starts: Tensor
}

const chooseKernel = variants((lanes: number) => ({
  name: "route",
  lanes,
  params: { experts: "u32", chosen: "u32", renormalises: "u32", scaled: "u32" },
  bindings: {
    logits: "read f32",
    scales: "read f32",
    choices: "write u32",
    weights: "write f32",
    logSums: "write f32"
  },
  reductions: {
    best: ["vec2f", "select(a, b, b.x > a.x || (b.x == a.x && b.y < a.y))"],
    total: ["f32", "a + b"]
  },
  main: /* wgsl */ `
    let start = group * p.experts;
    var last = vec2f(-(${lowest}), -1.0);
    var highest = 0.0;
    var sum = 0.0;
    for (var j = 0u; j < p.chosen; j++) {
      var own = vec2f(${lowest}, 0.0);
      for (var e = lane; e < p.experts; e += LANES) {
        let logit = logits[start + e];
        let isLeft = logit < last.x || (logit == last.x && f32(e) > last.y);
        own = select(own, vec2f(logit, f32(e)), isLeft && logit > own.x);
      }
      last = best(lane, own);
      highest = select(highest, last.x, j == 0u);
      sum += exp(last.x - highest);
      if (lane == 0u) { choices[group * p.chosen + j] = u32(last.y); }
    }
    if (p.renormalises == 0u) {
      var own = 0.0;
      for (var e = lane; e < p.experts; e += LANES) { own += exp(logits[start + e] - highest); }
      sum = total(lane, own);
    }
    if (lane == 0u) {
      logSums[group] = highest + log(sum);
      for (var pair = group * p.chosen; pair < (group + 1u) * p.chosen; pair++) {
        let e = choices[pair];
        weights[pair] = exp(logits[start + e] - highest) / sum * select(1.0, scales[e], p.scaled == 1u);
      }
    }`
}))

/** A workgroup places one expert's pairs. */
const sortKernel = variants((lanes: number) => ({
  name: "sort by expert",
  lanes,
  params: { pairs: "u32", chosen: "u32" },
  bindings: { choices: "read u32", places: "write u32", tokens: "write u32", starts: "write u32" },
  declarations: "var<workgroup> counts: array<vec2u, LANES>;",
  main: /* wgsl */ `
    // Of the lane's pairs: those of earlier experts, and those of this one.
    var own = vec2u();
    for (var pair = lane; pair < p.pairs; pair += LANES) { own += vec2u(vec2(choices[pair] < group, choices[pair] == group)); }
    counts[lane] = own;
    workgroupBarrier();
    var place = 0u;
    for (var other = 0u; other < LANES; other++) { place += counts[other].x + select(0u, counts[other].y, other < lane); }
    if (lane == 0u) { starts[group] = place; }
    for (var pair = lane; pair < p.pairs && own.y > 0u; pair += LANES) {
      if (choices[pair] != group) { continue; }
      places[pair] = place;
      tokens[place] = pair / p.chosen;
      place++;
      own.y--;
    }`
}))

export const route = (arena: Arena, logits: Tensor, router: Router): Routing => {
  const { device } = arena
  const { active, renormalises, scales } = router
  const { cols: experts, rows } = logits
  const [choices, weights, places] = [arena.empty(rows, active), arena.empty(rows, active), arena.empty(rows, active)]
  const [logSums, tokens, starts] = [arena.empty(rows, 1), arena.empty(rows * active, 1), arena.empty(experts + 1, 1)]
  device.dispatch(chooseKernel(device.tuning.narrowLanes), {
    split: { logits, choices, weights, logSums },
    whole: { scales },
    params: { experts, chosen: active, renormalises: Number(renormalises), scaled: scales ? 1 : 0 },
    groups: (own) => own
  })
  device.dispatch(sortKernel(device.tuning.lanes), {
    split: { starts: reshape(starts, starts.rows) },
    whole: { choices, places, tokens },
    params: { pairs: rows * active, chosen: active },
    groups: () => starts.rows
  })
  return { ...router, logits, choices, weights, places, logSums, tokens, starts }
}

const combineKernel = elementwise({
  name: "combine experts",
  params: { chosen: "u32", hasPlus: "u32" },
  bindings: { y: "write f32", places: "read u32", weights: "read f32", plus: "read f32", sorted: "read f32" },
  main: /* wgsl */ `
    var sum = 0.0;
    for (var pair = row * p.chosen; pair < (row + 1u) * p.chosen; pair++) {
      sum = fma(weights[pair], sorted[places[pair] * p.cols + col], sum);
    }
    y[i] = sum + select(0.0, plus[i], p.hasPlus == 1u);`
})

/** For each token, the weighted sum of its rows of `sorted`. */
export const combine = (arena: Arena, { active, places, weights }: Routing, sorted: Tensor, plus?: Tensor): Tensor => {
  const y = arena.empty(places.rows, sorted.cols)
  combineKernel(arena.device, {
    split: { y, places, weights, ...(plus && { plus }) },
    whole: { sorted },
    params: { chosen: active, hasPlus: plus ? 1 : 0 }
  })
  return y
}

const dotKernel = variants((lanes: number) => ({
  name: "row products",
  lanes,
  params: { cols: "u32" },
  bindings: { a: "read f32", b: "read f32", dots: "write f32" },
  reductions: { total: ["f32", "a + b"] },
  main: /* wgsl */ `
    var own = 0.0;
    for (var at = group * p.cols + lane; at < (group + 1u) * p.cols; at += LANES) { own = fma(a[at], b[at], own); }
    let sum = total(lane, own);
    if (lane == 0u) { dots[group] = sum; }`
}))

/** [m][1]: the inner product of each row of `a` with that of `b`. */
export const rowProducts = (arena: Arena, a: Tensor, b: Tensor): Tensor => {
  const dots = arena.empty(a.rows, 1)
  const launch = { split: { a, b, dots }, params: { cols: a.cols }, groups: (rows: number) => rows }
  arena.device.dispatch(dotKernel(arena.device.tuning.lanes), launch)
  return dots
}

const backwardKernel = elementwise({
  name: "route backward",
  params: { chosen: "u32", renormalises: "u32" },
  bindings: {
    dLogits: "write f32",
    logits: "read f32",
    logSums: "read f32",
    choices: "read u32",
    weights: "read f32",
    places: "read u32",
    dWeights: "read f32"
  },
  main: /* wgsl */ `
    var sums = vec2f();
    var isInSoftmax = p.renormalises == 0u;
    for (var pair = row * p.chosen; pair < (row + 1u) * p.chosen; pair++) {
      let term = dWeights[places[pair]] * weights[pair];
      sums += vec2f(select(0.0, term, choices[pair] == col), term);
      isInSoftmax |= choices[pair] == col;
    }
    dLogits[i] = select(0.0, sums.x - sums.y * exp(logits[i] - logSums[row]), isInSoftmax);`
})

/** `dWeights` is [m · k][1], in sorted order. */
export const routeBackward = (arena: Arena, routing: Routing, dWeights: Tensor): Tensor => {
  const { active, choices, logits, logSums, places, renormalises, weights } = routing
  const dLogits = arena.empty(logits.rows, logits.cols)
  backwardKernel(arena.device, {
    split: { dLogits, logits, logSums, choices, weights, places },
    whole: { dWeights },
    params: { chosen: active, renormalises: Number(renormalises) }
  })
  return dLogits
}
