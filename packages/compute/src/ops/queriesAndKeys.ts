/**
 * What attention takes, from `projected` [m][all queries, all keys, all values], in which a gate may follow each query.
 * A query or key head x is normalised if there are weights, and then its value i turns with value i + h:
 *
 *   s = 1 / √(mean(x²) + ε)      y = turn(w·x·s)      dx = s·(g − x·s²·mean(g·x)), where g = w·turnBack(dy)
 *
 * A value head may be normalised too, without a weight, and may be the key's own x. With `queriesOnly`, the tables are
 * another layer's, and are left alone.
 *
 * Keys and values go straight to their slots of the tables, and their gradients come from there. A workgroup takes a row.
 */
import type { Arena, Device, Launch } from "../device/Device.ts"
import { type Kernel, variants } from "../Kernel.ts"
import type { Tensor } from "../Tensor.ts"
import type { KeyTable } from "./attention/family.ts"
import type { Heads } from "./attention/types.ts"
import { texelOf } from "./textureReads.ts"
import { headSums, inFours, quadElement, vectorTerms } from "./wgsl.ts"

export interface Projected {
  readonly heads: Heads
  readonly gated: boolean
  /** It needs `norm`. */
  readonly values?: "normalised" | "from keys" | undefined
  readonly queriesOnly?: boolean | undefined
  readonly projected: Tensor
  /** From `rotaryTable`. */
  readonly rotary: Tensor
  /** [m][1]. */
  readonly slots: Tensor
  readonly norm:
    | { readonly queryWeight: Tensor; readonly keyWeight: Tensor | undefined; readonly epsilon: number }
    | undefined
}

interface Variant extends Pick<Projected, "gated" | "heads" | "values"> {
  readonly half: number
  readonly normed: boolean
  readonly lanes: number
}

/** Texture tables are written four values at a time. */
export const turnsInFours = ({ size }: Heads, half: number): boolean => inFours(size, half)

const normedHeads = ({ heads, values }: Variant): number =>
  heads.queries + (values === "normalised" ? 2 : 1) * heads.keyValues

const common = (
  { gated, half, heads, lanes, values }: Variant,
  declarations: string
): Omit<Kernel, "main" | "name"> => {
  const aligned = turnsInFours(heads, half)
  const read = `read ${quadElement(aligned)}` as const
  return {
    lanes,
    params: { epsilon: "f32", firstSlot: "u32", slots: "u32" },
    bindings: { projected: read, rotary: read, slots: "read u32", queryWeight: read, keyWeight: read },
    declarations: /* wgsl */ `
      ${vectorTerms(aligned)}
      const QUERIES = ${heads.queries}u;
      const KEYS = ${heads.keyValues}u;
      const HEAD = ${heads.size}u / WIDTH;
      const HALF = ${half}u / WIDTH;
      const GATES = ${gated ? heads.queries : 0}u;
      const FIRST_VALUE = ${values === "from keys" ? "QUERIES" : "QUERIES + KEYS"};
      // Heads are counted through the queries, the keys and the values.
      fn placeOf(row: u32, head: u32, at: u32) -> u32 {
        return (row * (GATES + FIRST_VALUE + KEYS) + head + min(head, GATES)) * HEAD + at;
      }
      fn queryAt(row: u32, head: u32, at: u32) -> u32 { return (row * QUERIES + head) * HEAD + at; }
      fn keyAt(slot: u32, head: u32, at: u32) -> u32 { return (slot * KEYS + head - QUERIES) * HEAD + at; }
      fn scaleOf(squares: f32) -> f32 { return inverseSqrt(squares / ${heads.size}.0 + p.epsilon); }
      ${declarations}`
  }
}

type Side = "key" | "query"

/** `put` stores a vector `at` of a `head`, after the vectors that `get` gives have been turned. */
const overHeads = (
  { half, heads, lanes }: Variant,
  direction: 1 | -1,
  get: (side: Side, at: string) => string,
  put: (side: Side, at: string, value: string) => string
): string => {
  const width = turnsInFours(heads, half) ? 4 : 1
  // A lane keeps its angle while it walks the heads.
  const across = Math.max(1, Math.min(lanes, half / width))
  const down = Math.floor(lanes / across)
  const rest = (heads.size - 2 * half) / width
  const sides = (line: (side: Side, first: number, count: number) => string): string =>
    line("query", 0, heads.queries) + line("key", heads.queries, heads.keyValues)
  const turn = (side: Side, first: number, count: number): string => /* wgsl */ `
    for (var head = ${first}u + lane / ${across}u; head < ${first + count}u; head += ${down}u) {
      let a = ${get(side, "at")};
      let b = ${get(side, "at + HALF")};
      ${put(side, "at", "a * cosine - b * sine")}
      ${put(side, "at + HALF", "b * cosine + a * sine")}
    }`
  const leave = (side: Side, first: number, count: number): string => /* wgsl */ `
    for (var i = lane; i < ${count * rest}u; i += LANES) {
      let head = ${first}u + i / ${rest}u;
      let at = 2u * HALF + i % ${rest}u;
      ${put(side, "at", get(side, "at"))}
    }`
  return /* wgsl */ `
    for (var at = lane % ${across}u; at < HALF && lane < ${across * down}u; at += ${across}u) {
      let cosine = rotary[2u * group * HALF + at];
      let sine = rotary[(2u * group + 1u) * HALF + at] * ${direction}.0;
      ${sides(turn)}
    }
    ${rest > 0 ? sides(leave) : ""}`
}

const forward = variants(({ textured, ...variant }: Variant & { readonly textured: boolean }) => {
  const { half, heads, lanes, normed, values } = variant
  const sums = headSums(lanes, normedHeads(variant), "HEAD", "f32")
  const own = common(
    variant,
    /* wgsl */ `
      ${sums.declarations}
      var<workgroup> scales: array<f32, ${normedHeads(variant)}>;
      fn squares(x: V) -> f32 { return sumOf(x * x); }`
  )
  const write = `write ${quadElement(turnsInFours(heads, half))}` as const
  const store = (table: string, index: string, value: string): string =>
    textured ? `textureStore(${table}, ${texelOf(index)}, bitcast<vec4u>(${value}));` : `${table}[${index}] = ${value};`
  const get = (side: Side, at: string): string => {
    const x = `projected[placeOf(group, head, ${at})]`
    return normed ? `${side}Weight[${at}] * (${x} * scales[head])` : x
  }
  const put = (side: Side, at: string, value: string): string =>
    side === "query" ? `q[queryAt(group, head, ${at})] = ${value};` : store("k", `keyAt(slot, head, ${at})`, value)
  return {
    ...own,
    name: "queries and keys",
    bindings: {
      ...own.bindings,
      q: write,
      k: textured ? "write texture" : write,
      v: textured ? "write texture" : write
    },
    main: /* wgsl */ `
      // Wraps around for a slot of an earlier table.
      let slot = slots[group] - p.firstSlot;
      if (slot >= p.slots) { return; }
      ${normed ? sums.each("squares(projected[placeOf(group, head, at)])", "scales[head] = scaleOf(sum);") : ""}
      ${overHeads(variant, 1, get, put)}
      for (var at = lane; at < KEYS * HEAD; at += LANES) {
        ${store("v", "keyAt(slot, QUERIES, at)", `projected[placeOf(group, FIRST_VALUE, at)]${values ? " * scales[FIRST_VALUE + at / HEAD]" : ""}`)}
      }`
  }
})

/** g waits in `dProjected` until its head's sums are known. */
const backward = variants((variant: Variant) => {
  const { half, heads, lanes, normed, values } = variant
  const sums = headSums(lanes, normedHeads(variant), "HEAD", "vec2f")
  const own = common(
    variant,
    /* wgsl */ `
      ${sums.declarations}
      // s, and mean(g·x).
      var<workgroup> known: array<vec2f, ${normedHeads(variant)}>;
      fn products(at: u32) -> vec2f {
        let x = projected[at];
        return vec2f(sumOf(x * x), sumOf(x * dProjected[at]));
      }`
  )
  const element = quadElement(turnsInFours(heads, half))
  const get = (side: Side, at: string): string =>
    side === "query" ? `dQ[queryAt(group, head, ${at})]` : `dK[keyAt(slot, head, ${at})]`
  const put = (side: Side, at: string, value: string): string =>
    `dProjected[placeOf(group, head, ${at})] = ${normed ? `${side}Weight[${at}] * (${value})` : value};`
  const throughNorm = /* wgsl */ `
    storageBarrier();
    ${sums.each("products(placeOf(group, head, at))", `known[head] = vec2f(scaleOf(sum.x), sum.y / ${heads.size}.0);`)}
    storageBarrier();
    for (var i = lane; i < ${normedHeads(variant)}u * HEAD; i += LANES) {
      let at = placeOf(group, i / HEAD, i % HEAD);
      let s = known[i / HEAD].x;
      dProjected[at] = s * (dProjected[at] - projected[at] * s * s * known[i / HEAD].y);
    }`
  const read = `read ${element}` as const
  return {
    ...own,
    name: "queries and keys backward",
    bindings: { ...own.bindings, dQ: read, dK: read, dV: read, dProjected: `write ${element}` },
    main: /* wgsl */ `
      let slot = slots[group];
      ${overHeads(variant, -1, get, put)}
      ${values === "from keys" ? "storageBarrier();" : ""}
      for (var at = lane; at < KEYS * HEAD; at += LANES) {
        dProjected[placeOf(group, FIRST_VALUE, at)] ${values === "from keys" ? "+=" : "="} dV[keyAt(slot, QUERIES, at)];
      }
      ${normed ? throughNorm : ""}`
  }
})

const variantOf = ({ tuning }: Device, { gated, heads, norm, queriesOnly, rotary, values }: Projected): Variant => ({
  heads: { queries: heads.queries, keyValues: queriesOnly ? 0 : heads.keyValues, size: heads.size },
  gated,
  values,
  half: rotary.cols / 2,
  normed: norm !== undefined,
  lanes: tuning.lanes
})

const launchOf = (
  { norm, projected, rotary, slots }: Projected,
  { params, split, whole }: Omit<Launch, "groups">
): Launch => ({
  split: { projected, rotary, slots, ...split },
  whole: { queryWeight: norm?.queryWeight, keyWeight: norm?.keyWeight, ...whole },
  params: { epsilon: norm?.epsilon ?? 0, ...params },
  groups: (rows) => rows
})

/** A pair of tables, which hold the slots from `firstSlot` on. */
export interface KeysAndValues {
  readonly k: KeyTable
  readonly v: KeyTable
  readonly firstSlot: number
}

/** Gives the queries. */
export const queriesAndKeys = (arena: Arena, input: Projected, tables: ReadonlyArray<KeysAndValues>): Tensor => {
  const q = arena.empty(input.projected.rows, input.heads.queries * input.heads.size)
  for (const { firstSlot, k, v } of tables) {
    arena.device.dispatch(
      forward({ ...variantOf(arena.device, input), textured: !("buffer" in k) }),
      launchOf(input, { split: { q }, whole: { k, v }, params: { firstSlot, slots: k.rows } })
    )
  }
  return q
}

/** Fills all but the gates' columns of `dProjected`. `dK` and `dV` are tables. */
export const queriesAndKeysBackward = (
  device: Device,
  input: Projected,
  { dK, dQ, dV }: Readonly<Record<"dK" | "dQ" | "dV", Tensor>>,
  dProjected: Tensor
): void =>
  device.dispatch(
    backward(variantOf(device, input)),
    launchOf(input, { split: { dQ, dProjected }, whole: { dK, dV }, params: { firstSlot: 0, slots: dK.rows } })
  )
