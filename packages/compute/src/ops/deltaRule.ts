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
 * The columns of S never mix, and once u and de are known neither do its rows. So a lane keeps one column or one row
 * in registers through a whole run, without barriers, and no state is stored except where a run ends. Prefill and
 * decode take the same steps, and so give the same bits.
 */
import type { Arena } from "../device/Arena.ts"
import type { Launch } from "../device/Device.ts"
import { variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import { runDeclarations, type Scan, type Wave } from "./scan.ts"
import { nearIndex, type Registers, registers } from "./wgsl.ts"

export interface DeltaHeads {
  readonly keys: number
  /** A multiple of `keys`: consecutive value heads share a query and a key. */
  readonly values: number
  readonly keySize: number
  readonly valueSize: number
}

export const qkvWidth = ({ keys, keySize, values, valueSize }: DeltaHeads): number =>
  2 * keys * keySize + values * valueSize

/** WGSL constants for the kernels of this rule. */
export const deltaConstants = (heads: DeltaHeads): string => /* wgsl */ `
  const KEY_HEADS = ${heads.keys}u;
  const HEADS = ${heads.values}u;
  const SHARE = HEADS / KEY_HEADS;
  const KEY = ${heads.keySize}u;
  const VALUE = ${heads.valueSize}u;
  const QKV = ${qkvWidth(heads)}u;`

interface Variant {
  readonly heads: DeltaHeads
  readonly lanes: number
}

/** A lane's line of the state: which it is, and WGSL to move it. */
const stateLine = (
  { heads }: Variant,
  kind: "column" | "row"
): Registers & {
  readonly declarations: string
  readonly prologue: string
  readonly stored: (table: string, slot: string, i: number) => string
  readonly store: (table: string, slot: string, operator: string) => string
} => {
  const isColumn = kind === "column"
  const line = isColumn ? registers(heads.keySize, qkvWidth(heads)) : registers(heads.valueSize)
  const count = isColumn ? "VALUE" : "KEY"
  const element = (table: string, slot: string, at: number): string =>
    `${table}[(run.${slot} * HEADS + head) * KEY * VALUE + ${isColumn ? `${at}u * VALUE + own` : `own * VALUE + ${at}u`}]`
  return {
    ...line,
    declarations: [runDeclarations, deltaConstants(heads), line.declarations].join("\n"),
    // Lanes past the last line repeat it, so that the loop stays uniform; they store nothing.
    prologue: /* wgsl */ `
      let tiles = (${count} + LANES - 1u) / LANES;
      let run = runAt(group / tiles / HEADS);
      let head = group / tiles % HEADS;
      let live = group % tiles * LANES + lane < ${count};
      let own = min(group % tiles * LANES + lane, ${count} - 1u);
      let query = head / SHARE * KEY;
      let key = query + KEY_HEADS * KEY;
      ${line.each((i) => `var s${i} = V();`)}`,
    stored: (table, slot, i) => line.gather(i, (at) => element(table, slot, at)),
    store: (table, slot, operator) =>
      line.scatter("s", (at, value) => `${element(table, slot, at)} ${operator} ${value};`)
  }
}

const forwardKernel = variants((variant: Variant) => {
  const { declarations, dot, each, element, prologue, store, stored, width } = stateLine(variant, "column")
  return {
    name: "delta rule",
    lanes: variant.lanes,
    params: {},
    bindings: {
      runs: "read vec4u",
      vectors: `read ${element}`,
      qkv: "read f32",
      gates: "read vec2f",
      states: "write f32",
      errors: "write f32",
      o: "write f32"
    },
    declarations,
    main: /* wgsl */ `
      ${prologue}
      if (run.start != NO_SLOT && live) { ${each((i) => `s${i} = ${stored("states", "start", i)};`)} }
      for (var row = run.first; row < run.end; row++) {
        let gate = gates[row * HEADS + head];
        let qAt = ${nearIndex("(row * QKV + query) / WIDTH", width)};
        let kAt = ${nearIndex("(row * QKV + key) / WIDTH", width)};
        ${each((i) => `let k${i} = vectors[kAt + ${i}u];`)}
        ${dot("recalled", "s#", "k#")}
        let e = fma(-gate.x, recalled, qkv[row * QKV + 2u * KEY_HEADS * KEY + head * VALUE + own]);
        let u = V(gate.y * e);
        ${each((i) => `s${i} = fma(k${i}, u, s${i} * gate.x);`)}
        ${dot("output", "s#", "vectors[qAt + #u]")}
        if (live) {
          errors[(row * HEADS + head) * VALUE + own] = e;
          o[(row * HEADS + head) * VALUE + own] = output;
        }
      }
      if (run.finish != NO_SLOT && live) { ${store("states", "finish", "=")} }`
  }
})

const columnsKernel = variants((variant: Variant) => {
  const { declarations, dot, each, element, prologue, store, stored, width } = stateLine(variant, "column")
  return {
    name: "delta rule backward (columns)",
    lanes: variant.lanes,
    params: {},
    bindings: {
      runs: "read vec4u",
      vectors: `read ${element}`,
      gates: "read vec2f",
      errors: "read f32",
      dO: "read f32",
      dStates: "write f32",
      updates: "write f32"
    },
    declarations,
    main: /* wgsl */ `
      ${prologue}
      if (run.finish != NO_SLOT) { ${each((i) => `s${i} = ${stored("dStates", "finish", i)};`)} }
      for (var next = run.end; next > run.first; next--) {
        let at = (next - 1u) * HEADS + head;
        let gate = gates[at];
        let qAt = ${nearIndex("((next - 1u) * QKV + query) / WIDTH", width)};
        let kAt = ${nearIndex("((next - 1u) * QKV + key) / WIDTH", width)};
        let dOutput = V(dO[at * VALUE + own]);
        ${each((i) => `s${i} = fma(vectors[qAt + ${i}u], dOutput, s${i}); let k${i} = vectors[kAt + ${i}u];`)}
        ${dot("du", "s#", "k#")}
        let de = gate.y * du;
        ${each((i) => `s${i} = fma(k${i}, V(-de), s${i}) * gate.x;`)}
        if (live) {
          updates[2u * at * VALUE + own] = gate.y * errors[at * VALUE + own];
          updates[(2u * at + 1u) * VALUE + own] = de;
        }
      }
      if (run.start != NO_SLOT && live) { ${store("dStates", "start", "+=")} }`
  }
})

/**
 * S is known going forward and G going backward, never both at once. But from one token to the one before it,
 * ⟨G′, S′⟩ changes by q·dq − k·(G·u + S′·de). A token's own terms cancel there, so they are left out of both sides:
 * what remains shrinks with α, and a head that forgets quickly keeps its precision.
 */
const rowsKernel = variants((variant: Variant) => {
  const { declarations, dot, each, element, prologue, stored, width } = stateLine(variant, "row")
  const token = (row: string): string => /* wgsl */ `
    let at = ${row} * HEADS + head;
    let alpha = gates[at].x;
    let q = qkv[${row} * QKV + query + own];
    let k = qkv[${row} * QKV + key + own];
    let outputAt = ${nearIndex("at * (VALUE / WIDTH)", width)};
    let updateAt = ${nearIndex("2u * outputAt", width)};
    ${each(
      (i) => /* wgsl */ `
        let u${i} = updates[updateAt + ${i}u];
        let de${i} = updates[updateAt + VALUE / WIDTH + ${i}u];
        let dO${i} = dO[outputAt + ${i}u];`
    )}`
  return {
    name: "delta rule backward (rows)",
    lanes: variant.lanes,
    params: {},
    bindings: {
      runs: "read vec4u",
      qkv: "read f32",
      gates: "read vec2f",
      updates: `read ${element}`,
      dO: `read ${element}`,
      states: "read f32",
      dStates: "read f32",
      byKey: "write vec4f"
    },
    declarations,
    main: /* wgsl */ `
      ${prologue}
      if (run.start != NO_SLOT) { ${each((i) => `s${i} = ${stored("states", "start", i)};`)} }
      for (var row = run.first; row < run.end; row++) {
        ${token("row")}
        ${dot("throughOutput", "s#", "dO#")}
        ${dot("throughError", "s#", "de#")}
        ${dot("ownTerm", "u#", "dO#")}
        let dq = alpha * throughOutput;
        let dk = -alpha * throughError;
        ${each((i) => `s${i} = fma(u${i}, V(k), s${i} * alpha);`)}
        if (live) { byKey[at * KEY + own] = vec4f(dq + k * ownTerm, dk + q * ownTerm, q * dq + k * dk, 0.0); }
      }

      var dDecay = 0.0;
      ${each((i) => `var g${i} = V();`)}
      if (run.finish != NO_SLOT) {
        ${each((i) => `g${i} = ${stored("dStates", "finish", i)};`)}
        ${dot("atEnd", "g#", "s#")}
        dDecay = atEnd;
      }
      for (var next = run.end; next > run.first; next--) {
        ${token("(next - 1u)")}
        ${dot("dk", "g#", "u#")}
        ${each((i) => `g${i} = fma(de${i}, V(-k), fma(dO${i}, V(q), g${i})) * alpha;`)}
        if (live) {
          let known = byKey[at * KEY + own];
          dDecay = (dDecay - k * dk) + known.z;
          byKey[at * KEY + own] = vec4f(known.x, known.y + dk, dDecay, 0.0);
        }
      }`
  }
})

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

const over = ({ heads, lanes }: Variant, { rows, runs }: Wave, lines: number, passes: number): Launch => ({
  split: { runs },
  groups: (count) => count * heads.values * ceilDiv(lines, lanes),
  work: 8 * passes * rows * heads.values * heads.keySize * heads.valueSize
})

export const deltaRule = (
  arena: Arena,
  heads: DeltaHeads,
  scan: Scan,
  { gates, qkv, states }: Pick<Delta, "gates" | "qkv" | "states">
): Delta => {
  const variant = { heads, lanes: arena.device.tuning.narrowLanes }
  const errors = arena.empty(qkv.rows, heads.values * heads.valueSize)
  const o = arena.empty(errors.rows, errors.cols)
  const whole = { vectors: qkv, qkv, gates, states, errors, o }
  for (const wave of scan.waves) {
    arena.device.dispatch(forwardKernel(variant), { ...over(variant, wave, heads.valueSize, 1), whole })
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
  const variant = { heads, lanes: device.tuning.narrowLanes }
  const updates = arena.empty(dO.rows, 2 * dO.cols)
  const byKey = arena.empty(dO.rows, 4 * heads.values * heads.keySize)
  const whole = { vectors: qkv, qkv, gates, errors, dO, states, dStates, updates, byKey }
  for (const wave of scan.waves.toReversed()) {
    device.dispatch(columnsKernel(variant), { ...over(variant, wave, heads.valueSize, 1), whole })
  }
  device.dispatch(rowsKernel(variant), { ...over(variant, scan.all, heads.keySize, 2), whole })
  return { byKey, updates }
}
