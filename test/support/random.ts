/** A seeded generator (mulberry32), so that a failing property test fails again. */
export const seeded = (seed: number) => {
  let state = seed >>> 0
  const next = () => {
    state = (state + 0x6d2b79f5) >>> 0
    let mixed = Math.imul(state ^ (state >>> 15), state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const int = (low: number, high: number) => low + Math.floor(next() * (high - low + 1))
  return {
    next,
    /** From `low` to `high`, both included. */
    int,
    pick: <A>(items: ReadonlyArray<A>) => items[int(0, items.length - 1)]!,
    floats: (count: number, scale = 1) => Float32Array.from({ length: count }, () => (next() * 2 - 1) * scale)
  }
}
export type Random = ReturnType<typeof seeded>
