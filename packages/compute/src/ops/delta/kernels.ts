/**
 * What each token does to a line of the state S[keySize][valueSize], or of its gradient G, in either family.
 *
 *   forward, by columns     e = v − α·Sᵀ·k     u = β·e          S = α·S + k·uᵀ        o = Sᵀ·q
 *   backward, by columns    G += q·doᵀ         de = β·Gᵀ·k      G = α·(G − k·deᵀ)
 *   backward, by rows       S and G again, from u and de, for dq, dk and d log α
 *
 * `rule.ts` has the whole rule and the shapes of its tensors.
 */
import type { Family } from "../../device/tuning.ts"
import { variants } from "../../Kernel.ts"
import type { Along, Layout, Line, Single, Sweep } from "./line.ts"
import { registersLine } from "./registers.ts"
import { sharedLine } from "./shared.ts"

export interface Variant extends Layout {
  readonly family: Family
}

const lineOf = (variant: Variant): Line => (variant.family === "shared" ? sharedLine(variant) : registersLine(variant))

const gate: Single = { name: "gate", type: "vec2f", value: "gates[at]" }
const q: Along = { name: "q", table: "vectors", start: "(row * QKV + query) / WIDTH" }
const k: Along = { name: "k", table: "vectors", start: "(row * QKV + key) / WIDTH" }

export const forwardKernel = variants((variant: Variant) => {
  const { each, element, kernel, load, read, store, total } = lineOf(variant)
  const sweep: Sweep = {
    backward: false,
    along: [q, k],
    singles: [gate, { name: "v", type: "f32", value: "qkv[row * QKV + 2u * KEY_HEADS * KEY + head * VALUE + own]" }],
    step: [
      /* wgsl */ `
        ${each(`let k# = ${read(k)};`)}
        ${total({ name: "recalled", a: "s#", b: "k#" })}
        let e = fma(-gate.x, recalled, v);
        if (leads) { errors[at * VALUE + own] = e; }
        let u = V(gate.y * e);
        ${each("s# = fma(k#, u, s# * gate.x);")}`,
      { name: "output", a: "s#", b: read(q) }
    ],
    finish: "o[at * VALUE + own] = output;"
  }
  return kernel(
    "delta rule",
    {
      runs: "read vec4u",
      vectors: `read ${element}`,
      qkv: "read f32",
      gates: "read vec2f",
      states: "write f32",
      errors: "write f32",
      o: "write f32"
    },
    [
      each("var s# = V();"),
      `if (run.start != NO_SLOT && live) { ${load("s", "states", "start")} }`,
      sweep,
      `if (run.finish != NO_SLOT && live) { ${store("s", "states", "finish", "=")} }`
    ]
  )
})

export const columnsKernel = variants((variant: Variant) => {
  const { each, element, kernel, load, read, store, total } = lineOf(variant)
  const sweep: Sweep = {
    backward: true,
    along: [q, k],
    singles: [
      gate,
      { name: "e", type: "f32", value: "errors[at * VALUE + own]" },
      { name: "dOutput", type: "f32", value: "dO[at * VALUE + own]" }
    ],
    step: [
      /* wgsl */ `
        ${each(`g# = fma(${read(q)}, V(dOutput), g#); let k# = ${read(k)};`)}
        ${total({ name: "du", a: "g#", b: "k#" })}
        let de = gate.y * du;
        ${each("g# = fma(k#, V(-de), g#) * gate.x;")}
        if (leads) {
          updates[2u * at * VALUE + own] = gate.y * e;
          updates[(2u * at + 1u) * VALUE + own] = de;
        }`
    ]
  }
  return kernel(
    "delta rule backward (columns)",
    {
      runs: "read vec4u",
      vectors: `read ${element}`,
      gates: "read vec2f",
      errors: "read f32",
      dO: "read f32",
      dStates: "write f32",
      updates: "write f32"
    },
    [
      each("var g# = V();"),
      `if (run.finish != NO_SLOT) { ${load("g", "dStates", "finish")} }`,
      sweep,
      `if (run.start != NO_SLOT && live) { ${store("g", "dStates", "start", "+=")} }`
    ]
  )
})

/**
 * S is known going forward and G going backward, never both at once. But from one token to the one before it,
 * ⟨G′, S′⟩ changes by q·dq − k·(G·u + S′·de). A token's own terms cancel there, so they are left out of both sides:
 * what remains shrinks with α, and a head that forgets quickly keeps its precision.
 */
export const rowsKernel = variants((variant: Variant) => {
  const { each, element, kernel, load, read, total } = lineOf(variant)
  const along: ReadonlyArray<Along> = [
    { name: "u", table: "updates", start: "2u * at * (VALUE / WIDTH)" },
    { name: "de", table: "updates", start: "(2u * at + 1u) * (VALUE / WIDTH)" },
    { name: "dO", table: "dO", start: "at * (VALUE / WIDTH)" }
  ]
  const singles: ReadonlyArray<Single> = [
    { name: "alpha", type: "f32", value: "gates[at].x" },
    { name: "q", type: "f32", value: "qkv[row * QKV + query + own]" },
    { name: "k", type: "f32", value: "qkv[row * QKV + key + own]" }
  ]
  const readAll = each(along.map((operand) => `let ${operand.name}# = ${read(operand)};`).join("\n"))
  const forward: Sweep = {
    backward: false,
    along,
    singles,
    step: [
      readAll,
      { name: "throughOutput", a: "s#", b: "dO#" },
      { name: "throughError", a: "s#", b: "de#" },
      { name: "ownTerm", a: "u#", b: "dO#" },
      each("s# = fma(u#, V(k), s# * alpha);")
    ],
    finish: /* wgsl */ `
      let dq = alpha * throughOutput;
      let dk = -alpha * throughError;
      byKey[at * KEY + own] = vec4f(dq + k * ownTerm, dk + q * ownTerm, q * dq + k * dk, 0.0);`
  }
  const backward: Sweep = {
    backward: true,
    along,
    singles: [...singles, { name: "known", type: "vec4f", value: "byKey[at * KEY + own]" }],
    step: [readAll, { name: "dk", a: "g#", b: "u#" }, each("g# = fma(de#, V(-k), fma(dO#, V(q), g#)) * alpha;")],
    finish: /* wgsl */ `
      dDecay = (dDecay - k * dk) + known.z;
      byKey[at * KEY + own] = vec4f(known.x, known.y + dk, dDecay, 0.0);`,
    carries: true
  }
  return kernel(
    "delta rule backward (rows)",
    {
      runs: "read vec4u",
      qkv: "read f32",
      gates: "read vec2f",
      updates: `read ${element}`,
      dO: `read ${element}`,
      states: "read f32",
      dStates: "read f32",
      byKey: "write vec4f"
    },
    [
      each("var s# = V();"),
      `if (run.start != NO_SLOT) { ${load("s", "states", "start")} }`,
      forward,
      /* wgsl */ `
        var dDecay = 0.0;
        ${each("var g# = V();")}
        if (run.finish != NO_SLOT) {
          ${load("g", "dStates", "finish")}
          ${total({ name: "atEnd", a: "g#", b: "s#" })}
          dDecay = atEnd;
        }`,
      backward
    ]
  )
})
