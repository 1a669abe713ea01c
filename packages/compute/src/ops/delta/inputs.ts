/**
 * What the delta rule takes, from Gated DeltaNet's projections. x is [m][all queries, all keys, all values].
 *
 *   v = silu(x)      k = silu(x) / √(Σ silu(x)² + 1e-6), by head      q = the same / √keySize
 *   β = σ(b)         α = exp(−exp(logRate)·softplus(a + bias)), where a and b are [m][heads]
 */
import type { Arena } from "../../device/Device.ts"
import { variants } from "../../Kernel.ts"
import { ceilDiv, type Columns, type Tensor } from "../../Tensor.ts"
import { elementwise } from "../elementwise.ts"
import { headSums, inFours, quadElement, sigmoid, vectorTerms } from "../wgsl.ts"
import { deltaConstants, type DeltaHeads } from "./heads.ts"
import type { Delta, DeltaGradients } from "./rule.ts"

interface Variant {
  readonly heads: DeltaHeads
  readonly lanes: number
}

/** Where a row has a, and after it b. */
const gateParams = { first: "u32", stride: "u32" } as const

/** A workgroup takes a row. */
const activateKernel = variants(({ heads, lanes }: Variant) => {
  const aligned = inFours(heads.keySize, heads.valueSize)
  const sums = headSums(lanes, 2 * heads.keys, "KEY / WIDTH", "f32")
  return {
    name: "delta activate",
    lanes,
    params: gateParams,
    bindings: {
      x: `read ${quadElement(aligned)}`,
      ab: "read f32",
      logRate: "read f32",
      bias: "read f32",
      qkv: `write ${quadElement(aligned)}`,
      gates: "write vec2f"
    },
    declarations: /* wgsl */ `
      ${deltaConstants(heads)}
      ${vectorTerms(aligned)}
      ${sigmoid}
      ${sums.declarations}
      var<workgroup> scales: array<f32, 2u * KEY_HEADS>;
      fn silu(at: u32) -> V { return x[at] * sigmoids(x[at]); }
      fn squares(value: V) -> f32 { return sumOf(value * value); }
      // A head with a long memory has a tiny rate, of which log(1 + e) would keep too few digits.
      fn softplus(value: f32) -> f32 {
        let e = exp(max(-abs(value), -80.0));
        return max(value, 0.0) + select(log(1.0 + e), e * (1.0 - e * (0.5 - e * (1.0 / 3.0 - e * 0.25))), e < 0.03);
      }`,
    main: /* wgsl */ `
      let start = group * (QKV / WIDTH);
      ${sums.each(
        "squares(silu(start + head * (KEY / WIDTH) + at))",
        "scales[head] = select(1.0, inverseSqrt(f32(KEY)), head < KEY_HEADS) * inverseSqrt(sum + 1e-6);"
      )}
      for (var at = lane; at < QKV / WIDTH; at += LANES) {
        let head = at / (KEY / WIDTH);
        qkv[start + at] = silu(start + at) * select(1.0, scales[min(head, 2u * KEY_HEADS - 1u)], head < 2u * KEY_HEADS);
      }
      for (var head = lane; head < HEADS; head += LANES) {
        let a = group * p.stride + p.first + head;
        let rate = exp(logRate[head]) * softplus(ab[a] + bias[head]);
        gates[group * HEADS + head] = vec2f(exp(max(-rate, -80.0)), sigmoid(ab[a + HEADS]));
      }`
  }
})

/** An invocation takes one head of one row. */
const activateBackwardKernel = variants(({ heads, lanes }: Variant) => ({
  name: "delta activate backward",
  lanes,
  params: {},
  bindings: { x: "read f32", byKey: "read f32", updates: "read f32", dx: "write f32" },
  declarations: /* wgsl */ `
    ${deltaConstants(heads)}
    ${sigmoid}
    fn siluDerivative(x: f32, s: f32) -> f32 { return s * (1.0 + x * (1.0 - s)); }`,
  main: /* wgsl */ `
    let row = thread / (2u * KEY_HEADS + HEADS);
    let part = thread % (2u * KEY_HEADS + HEADS);
    if (row >= p.rows) { return; }
    let isValue = part >= 2u * KEY_HEADS;
    let start = row * QKV + select(part * KEY, QKV - (2u * KEY_HEADS + HEADS - part) * VALUE, isValue);
    let factor = select(1.0, inverseSqrt(f32(KEY)), part < KEY_HEADS);
    if (isValue) {
      let dv = (2u * (row * HEADS + part - 2u * KEY_HEADS) + 1u) * VALUE;
      for (var i = 0u; i < VALUE; i++) {
        let value = x[start + i];
        dx[start + i] = updates[dv + i] * siluDerivative(value, sigmoid(value));
      }
      return;
    }
    let gradients = 4u * (row * HEADS + part % KEY_HEADS * SHARE) * KEY + part / KEY_HEADS;
    var squares = 1e-6;
    var along = 0.0;
    for (var i = 0u; i < KEY; i++) {
      var g = 0.0;
      for (var head = 0u; head < SHARE; head++) { g += byKey[gradients + 4u * (head * KEY + i)]; }
      dx[start + i] = g;
      let value = x[start + i] * sigmoid(x[start + i]);
      squares = fma(value, value, squares);
      along = fma(g, value, along);
    }
    let scale = factor * inverseSqrt(squares);
    for (var at = start; at < start + KEY; at++) {
      let value = x[at];
      let s = sigmoid(value);
      dx[at] = scale * (dx[at] - value * s * along / squares) * siluDerivative(value, s);
    }`
}))

const gatesBackwardKernel = elementwise({
  name: "delta gates backward",
  params: { ...gateParams, keySize: "u32", valueSize: "u32" },
  bindings: {
    ab: "read f32",
    gates: "read vec2f",
    logRate: "read f32",
    bias: "read f32",
    byKey: "read f32",
    updates: "read f32",
    dAb: "write f32"
  },
  declarations: sigmoid,
  main: /* wgsl */ `
    let a = row * p.stride + p.first + col;
    var dDecay = 0.0;
    for (var at = i * p.keySize; at < (i + 1u) * p.keySize; at++) { dDecay += byKey[4u * at + 2u]; }
    dAb[a] = -dDecay * exp(logRate[col]) * sigmoid(ab[a] + bias[col]);
    // db = β·(1 − β)·dβ, and β·dβ = e·de. The sigmoid never gives 0.
    let beta = gates[i].y;
    var sum = 0.0;
    for (var at = 2u * i * p.valueSize; at < (2u * i + 1u) * p.valueSize; at++) {
      sum = fma(updates[at] / beta, updates[at + p.valueSize], sum);
    }
    dAb[a + p.cols] = sum * (1.0 - beta);`
})

export interface DeltaProjections {
  readonly x: Tensor
  /** a, and then b. */
  readonly ab: Columns
  /** Both are frozen, and [1][heads]. */
  readonly logRate: Tensor
  readonly bias: Tensor
}

export const deltaInputs = (
  arena: Arena,
  heads: DeltaHeads,
  { ab, bias, logRate, x }: DeltaProjections
): Pick<Delta, "gates" | "qkv"> => {
  const qkv = arena.empty(x.rows, x.cols)
  const gates = arena.empty(x.rows, ab.cols)
  arena.device.dispatch(activateKernel({ heads, lanes: arena.device.tuning.lanes }), {
    split: { x, ab: ab.of, qkv, gates },
    whole: { logRate, bias },
    params: { first: ab.first, stride: ab.of.cols },
    groups: (rows) => rows
  })
  return { qkv, gates }
}

/** Gives dx, and fills the columns of a and b in `dAb`, which is shaped like the tensor that holds them. */
export const deltaInputsBackward = (
  arena: Arena,
  heads: DeltaHeads,
  { ab, bias, logRate, x }: DeltaProjections,
  gates: Tensor,
  { byKey, updates }: DeltaGradients,
  dAb: Tensor
): Tensor => {
  const { lanes } = arena.device.tuning
  const dx = arena.empty(x.rows, x.cols)
  arena.device.dispatch(activateBackwardKernel({ heads, lanes }), {
    split: { x, byKey, updates, dx },
    groups: (rows) => ceilDiv(rows * (2 * heads.keys + heads.values), lanes)
  })
  gatesBackwardKernel(arena.device, {
    // The kernel runs for each head of each row.
    split: { heads: { ...gates, cols: heads.values }, ab: ab.of, gates, byKey, updates, dAb },
    whole: { logRate, bias },
    params: { first: ab.first, stride: ab.of.cols, keySize: heads.keySize, valueSize: heads.valueSize }
  })
  return dx
}
