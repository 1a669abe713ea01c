/**
 * What the delta rule takes, from Gated DeltaNet's projections. x is [m][all queries, all keys, all values].
 *
 *   v = silu(x)      k = silu(x) / √(Σ silu(x)² + 1e-6), by head      q = the same / √keySize
 *   β = σ(b)         α = exp(−exp(logRate)·softplus(a + bias)), where a and b are [m][heads]
 */
import type { Arena } from "../../device/Arena.ts"
import { variants } from "../../Kernel.ts"
import { ceilDiv, type Tensor } from "../../Tensor.ts"
import { elementwise } from "../elementwise.ts"
import { sigmoid } from "../wgsl.ts"
import { deltaConstants, type DeltaHeads } from "./heads.ts"
import type { Delta, DeltaGradients } from "./rule.ts"

interface Variant {
  readonly heads: DeltaHeads
  readonly lanes: number
}

/** An invocation takes one head of one row. */
const ownHead = /* wgsl */ `
  let row = thread / (2u * KEY_HEADS + HEADS);
  let part = thread % (2u * KEY_HEADS + HEADS);
  if (row >= p.rows) { return; }
  let isValue = part >= 2u * KEY_HEADS;
  let size = select(KEY, VALUE, isValue);
  let start = row * QKV + select(part * KEY, QKV - (2u * KEY_HEADS + HEADS - part) * VALUE, isValue);
  let factor = select(1.0, inverseSqrt(f32(KEY)), part < KEY_HEADS);`

const activateKernel = variants(({ heads, lanes }: Variant) => ({
  name: "delta activate",
  lanes,
  params: {},
  bindings: { x: "read f32", qkv: "write f32" },
  declarations: deltaConstants(heads) + sigmoid,
  main: /* wgsl */ `
    ${ownHead}
    var squares = 1e-6;
    for (var at = start; at < start + size; at++) {
      let value = x[at] * sigmoid(x[at]);
      qkv[at] = value;
      squares = fma(value, value, squares);
    }
    if (isValue) { return; }
    let scale = factor * inverseSqrt(squares);
    for (var at = start; at < start + size; at++) { qkv[at] *= scale; }`
}))

const activateBackwardKernel = variants(({ heads, lanes }: Variant) => ({
  name: "delta activate backward",
  lanes,
  params: {},
  bindings: { x: "read f32", byKey: "read f32", updates: "read f32", dx: "write f32" },
  declarations: /* wgsl */ `
    ${deltaConstants(heads)}
    ${sigmoid}
    fn siluSlope(x: f32, s: f32) -> f32 { return s * (1.0 + x * (1.0 - s)); }`,
  main: /* wgsl */ `
    ${ownHead}
    if (isValue) {
      let dv = (2u * (row * HEADS + part - 2u * KEY_HEADS) + 1u) * VALUE;
      for (var i = 0u; i < VALUE; i++) {
        let value = x[start + i];
        dx[start + i] = updates[dv + i] * siluSlope(value, sigmoid(value));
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
      dx[at] = scale * (dx[at] - value * s * along / squares) * siluSlope(value, s);
    }`
}))

const gatesKernel = elementwise({
  name: "delta gates",
  params: {},
  bindings: { a: "read f32", b: "read f32", logRate: "read f32", bias: "read f32", gates: "write vec2f" },
  declarations: /* wgsl */ `
    ${sigmoid}
    // A head with a long memory has a tiny rate, of which log(1 + e) would keep too few digits.
    fn softplus(x: f32) -> f32 {
      let e = exp(max(-abs(x), -80.0));
      return max(x, 0.0) + select(log(1.0 + e), e * (1.0 - e * (0.5 - e * (1.0 / 3.0 - e * 0.25))), e < 0.03);
    }`,
  main: /* wgsl */ `
    let rate = exp(logRate[i % p.cols]) * softplus(a[i] + bias[i % p.cols]);
    gates[i] = vec2f(exp(max(-rate, -80.0)), sigmoid(b[i]));`
})

const gatesBackwardKernel = elementwise({
  name: "delta gates backward",
  params: { keySize: "u32", valueSize: "u32" },
  bindings: {
    a: "read f32",
    gates: "read vec2f",
    logRate: "read f32",
    bias: "read f32",
    byKey: "read f32",
    updates: "read f32",
    da: "write f32",
    db: "write f32"
  },
  declarations: sigmoid,
  main: /* wgsl */ `
    var dDecay = 0.0;
    for (var at = i * p.keySize; at < (i + 1u) * p.keySize; at++) { dDecay += byKey[4u * at + 2u]; }
    da[i] = -dDecay * exp(logRate[i % p.cols]) * sigmoid(a[i] + bias[i % p.cols]);
    // db = β·(1 − β)·dβ, and β·dβ = e·de. The sigmoid never gives 0.
    let beta = gates[i].y;
    var sum = 0.0;
    for (var at = 2u * i * p.valueSize; at < (2u * i + 1u) * p.valueSize; at++) {
      sum = fma(updates[at] / beta, updates[at + p.valueSize], sum);
    }
    db[i] = sum * (1.0 - beta);`
})

export interface DeltaProjections {
  readonly x: Tensor
  readonly a: Tensor
  readonly b: Tensor
  /** Both are frozen, and [1][heads]. */
  readonly logRate: Tensor
  readonly bias: Tensor
}

const byHead =
  ({ heads, lanes }: Variant) =>
  (rows: number): number =>
    ceilDiv(rows * (2 * heads.keys + heads.values), lanes)

export const deltaInputs = (
  arena: Arena,
  heads: DeltaHeads,
  { a, b, bias, logRate, x }: DeltaProjections
): Pick<Delta, "gates" | "qkv"> => {
  const variant = { heads, lanes: arena.device.tuning.lanes }
  const qkv = arena.empty(x.rows, x.cols)
  const gates = arena.empty(a.rows, 2 * a.cols)
  arena.device.dispatch(activateKernel(variant), { split: { x, qkv }, groups: byHead(variant) })
  gatesKernel(arena.device, { split: { a, b, gates }, whole: { logRate, bias } })
  return { qkv, gates }
}

export const deltaInputsBackward = (
  arena: Arena,
  heads: DeltaHeads,
  { a, bias, logRate, x }: DeltaProjections,
  gates: Tensor,
  { byKey, updates }: DeltaGradients
): { readonly dx: Tensor; readonly da: Tensor; readonly db: Tensor } => {
  const variant = { heads, lanes: arena.device.tuning.lanes }
  const dx = arena.empty(x.rows, x.cols)
  const da = arena.empty(a.rows, a.cols)
  const db = arena.empty(a.rows, a.cols)
  arena.device.dispatch(activateBackwardKernel(variant), { split: { x, byKey, updates, dx }, groups: byHead(variant) })
  gatesBackwardKernel(arena.device, {
    split: { a, gates, byKey, updates, da, db },
    whole: { logRate, bias },
    params: { keySize: heads.keySize, valueSize: heads.valueSize }
  })
  return { dx, da, db }
}
