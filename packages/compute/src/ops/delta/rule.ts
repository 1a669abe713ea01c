/**
 * The gated delta rule. Each value head has a state S[keySize][valueSize], and for each token in turn:
 *
 *   S′ = α·S      e = v − S′ᵀ·k      u = β·e      S = S′ + k·uᵀ      o = Sᵀ·q
 *
 * Going backward, with G the gradient of S:
 *
 *   G += q·doᵀ    de = β·Gᵀ·k    dq = S·do    dk = G·u − S′·de    G′ = G − k·deᵀ    d log α = ⟨G′, S′⟩    G = α·G′
 *
 * `qkv` is [m][all queries, all keys, all values], `gates` is [m][heads][α, β], and o is [m][heads · valueSize].
 *
 * The columns of S never mix, and once u and de are known neither do its rows. So each column or row stays in
 * registers through a whole run, and no state is stored except where a run ends. Prefill and decode take the same
 * steps, and so give the same bits.
 */
import type { Arena, Launch } from "../../device/Device.ts"
import type { Tuning } from "../../device/tuning.ts"
import { ceilDiv, type Tensor } from "../../Tensor.ts"
import type { Scan, Wave } from "../scan.ts"
import type { DeltaHeads } from "./heads.ts"
import { columnsKernel, forwardKernel, rowsKernel, type Variant } from "./kernels.ts"
import { type Axis, lineCount } from "./line.ts"
import { fitsShared, sharedLines } from "./shared.ts"

export interface Delta {
  readonly qkv: Tensor
  readonly gates: Tensor
  /** [slots][heads · keySize · valueSize]. */
  readonly states: Tensor
  /** e, shaped like o. */
  readonly errors: Tensor
  readonly o: Tensor
}

export interface DeltaGradients {
  /** [m][heads][keySize][4]: dq, dk, this row's part of d log α, and padding. */
  readonly byKey: Tensor
  /** [m][heads][u, de][valueSize]. de is also dv. */
  readonly updates: Tensor
}

const variantFor = ({ deltaFamily, narrowLanes }: Tuning, heads: DeltaHeads, axis: Axis): Variant =>
  deltaFamily === "shared" && fitsShared(heads)
    ? { family: "shared", heads, axis, lines: sharedLines(heads, axis) }
    : { family: "registers", heads, axis, lines: narrowLanes }

const over = ({ axis, heads, lines }: Variant, { rows, runs }: Wave, passes: number): Launch => ({
  split: { runs },
  groups: (count) => count * heads.values * ceilDiv(lineCount(heads, axis), lines),
  work: 8 * passes * rows * heads.values * heads.keySize * heads.valueSize
})

export const deltaRule = (
  arena: Arena,
  heads: DeltaHeads,
  scan: Scan,
  { gates, qkv, states }: Pick<Delta, "gates" | "qkv" | "states">
): Delta => {
  const columns = variantFor(arena.device.tuning, heads, "column")
  const errors = arena.empty(qkv.rows, heads.values * heads.valueSize)
  const o = arena.empty(errors.rows, errors.cols)
  const whole = { vectors: qkv, qkv, gates, states, errors, o }
  for (const wave of scan.waves) {
    arena.device.dispatch(forwardKernel(columns), { ...over(columns, wave, 1), whole })
  }
  return { qkv, gates, states, errors, o }
}

/** `dStates` has the gradients of the states that the runs end in, and gains those of the states they start from. */
export const deltaRuleBackward = (
  arena: Arena,
  heads: DeltaHeads,
  scan: Scan,
  { errors, gates, qkv, states }: Delta,
  dO: Tensor,
  dStates: Tensor
): DeltaGradients => {
  const { device } = arena
  const columns = variantFor(device.tuning, heads, "column")
  const rows = variantFor(device.tuning, heads, "row")
  const updates = arena.empty(dO.rows, 2 * dO.cols)
  const byKey = arena.empty(dO.rows, 4 * heads.values * heads.keySize)
  const whole = { vectors: qkv, qkv, gates, errors, dO, states, dStates, updates, byKey }
  for (const wave of scan.backwardWaves) {
    device.dispatch(columnsKernel(columns), { ...over(columns, wave, 1), whole })
  }
  device.dispatch(rowsKernel(rows), { ...over(rows, scan.all, 2), whole })
  return { byKey, updates }
}
