/**
 * What a trial's results must be at a few places, in float64 on the host. Variants that agree with one another can all
 * be wrong, as on a driver that gives only zeros. Gradients are central differences of the forward formulas.
 */
import { Array as Arr, Number as Num } from "effect"
import type { Heads } from "../ops/attention/types.ts"
import { type DeltaHeads, qkvWidth } from "../ops/delta/heads.ts"

/** Some of a result's values, by their place in it. */
export type Expected = ReadonlyMap<number, number>

const sumOver = (count: number, term: (index: number) => number): number => {
  let sum = 0
  for (let index = 0; index < count; index++) sum += term(index)
  return sum
}

/** Both ends of a range, and places scattered between. */
const spread = (first: number, length: number, count: number): ReadonlyArray<number> =>
  Arr.makeBy(count, (n) => first + (n === count - 1 ? length - 1 : Math.floor(((n * 0.618034) % 1) * length)))

const at = (places: ReadonlyArray<number>, value: (place: number) => number): Expected =>
  new Map(places.map((place) => [place, value(place)]))

const derivatives = (loss: () => number, values: Float64Array, places: ReadonlyArray<number>): Expected =>
  at(places, (place) => {
    const [own, step] = [values[place]!, 1e-5]
    const [above, below] = [step, -step].map((change) => {
      values[place] = own + change
      return loss()
    })
    values[place] = own
    return (above! - below!) / (2 * step)
  })

/** x·Wᵀ, where x is [rows][inputs]. */
export const productReference = (
  x: Float64Array,
  weight: (output: number, input: number) => number,
  { inputs, outputs, rows }: Readonly<Record<"inputs" | "outputs" | "rows", number>>
): Expected =>
  at(spread(0, rows * outputs, 64), (place) =>
    sumOver(inputs, (k) => x[Math.floor(place / outputs) * inputs + k]! * weight(place % outputs, k))
  )

/** Of the last query of one sequence, which alone sees the last key, and so decides that key's gradients. */
export const attentionReference = (
  { keyValues, queries, size }: Heads,
  { dO, k, q, v }: Readonly<Record<"dO" | "k" | "q" | "v", Float64Array>>
): Readonly<Record<"dK" | "dQ" | "dV" | "o", Expected>> => {
  const [length, share] = [k.length / (keyValues * size), queries / keyValues]
  const [lastQuery, lastKey] = [q.length - queries * size, k.length - keyValues * size]
  /** The heads that share the first key head. */
  const outputs = (): ReadonlyArray<number> =>
    Arr.makeBy(share, (head) => {
      const score = (key: number): number =>
        sumOver(size, (i) => q[lastQuery + head * size + i]! * k[key * keyValues * size + i]!)
      const weights = Arr.makeBy(length, (key) => Math.exp(score(key) / Math.sqrt(size)))
      const total = Num.sumAll(weights)
      return Arr.makeBy(size, (i) => sumOver(length, (key) => weights[key]! * v[key * keyValues * size + i]!) / total)
    }).flat()
  const loss = (): number => Num.sumAll(outputs().map((value, i) => value * dO[lastQuery + i]!))
  return {
    o: new Map(outputs().map((value, i) => [lastQuery + i, value])),
    dQ: derivatives(loss, q, spread(lastQuery, share * size, 6)),
    dK: derivatives(loss, k, spread(lastKey, size, 6)),
    dV: derivatives(loss, v, spread(lastKey, size, 6))
  }
}

const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x))

/** Of the first run, of so many `rows`, and the value heads that share the first key head. */
export const deltaReference = (
  heads: DeltaHeads,
  rows: number,
  { ab, bias, dO, logRate, x }: Readonly<Record<"ab" | "bias" | "dO" | "logRate" | "x", Float64Array>>
): Readonly<Record<"dAb" | "dx" | "o", Expected>> => {
  const { keys, keySize, values, valueSize } = heads
  const width = qkvWidth(heads)
  const silu = (start: number, size: number): Float64Array =>
    x.slice(start, start + size).map((value) => value * sigmoid(value))
  const unit = (head: Float64Array): Float64Array => {
    const length = Math.sqrt(sumOver(keySize, (i) => head[i]! ** 2) + 1e-6)
    return head.map((value) => value / length)
  }
  const outputs = (): Expected => {
    const o = new Map<number, number>()
    for (let head = 0; head < values / keys; head++) {
      const columns = Arr.makeBy(valueSize, () => new Float64Array(keySize))
      for (let row = 0; row < rows; row++) {
        const [q, k] = [unit(silu(row * width, keySize)), unit(silu(row * width + keys * keySize, keySize))]
        const v = silu(row * width + 2 * keys * keySize + head * valueSize, valueSize)
        const a = 2 * row * values + head
        const alpha = Math.exp(-Math.exp(logRate[head]!) * Math.log1p(Math.exp(ab[a]! + bias[head]!)))
        columns.forEach((state, j) => {
          let [recalled, output] = [0, 0]
          for (let i = 0; i < keySize; i++) recalled += state[i]! * k[i]!
          const update = sigmoid(ab[a + values]!) * (v[j]! - alpha * recalled)
          for (let i = 0; i < keySize; i++) output += (state[i] = alpha * state[i]! + k[i]! * update) * q[i]!
          o.set((row * values + head) * valueSize + j, output / Math.sqrt(keySize))
        })
      }
    }
    return o
  }
  const loss = (): number => Num.sumAll(Array.from(outputs(), ([place, value]) => value * dO[place]!))
  const middle = rows >> 1
  const places = [0, keys * keySize, 2 * keys * keySize].flatMap((first) => spread(middle * width + first, 2, 2))
  return {
    o: outputs(),
    dx: derivatives(loss, x, places),
    dAb: derivatives(loss, ab, [2 * middle * values, (2 * middle + 1) * values])
  }
}

/** `tolerance` is a share of the largest expected value. */
export const matches = (actual: Float32Array, expected: Expected, tolerance: number): boolean => {
  const allowed = tolerance * expected.values().reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  return expected.entries().every(([place, value]) => Math.abs(actual[place]! - value) <= allowed)
}
