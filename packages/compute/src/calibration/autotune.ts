/** Chooses among variants by their results and their times. It knows no device. */
import type { ComputeError } from "@effect-grpo/core"
import { Array as Arr, Clock, Effect, Number as Num, Result } from "effect"

export interface Candidate {
  readonly name: string
  /** The first pass, which also compiles the kernels. */
  readonly warmUp: Effect.Effect<ReadonlyArray<Float32Array>, ComputeError>
  /** Milliseconds for one pass, measured anew each time. */
  readonly time: Effect.Effect<number, ComputeError>
}

export interface Autotuned {
  readonly variant: string
  /** Each round's time, for the variants that ran to the end. */
  readonly milliseconds: Readonly<Record<string, ReadonlyArray<number>>>
  /** Why each of the others was left out. */
  readonly leftOut: Readonly<Record<string, string>>
}

const mostRounds = 7
/** No round starts after this long. */
const budgetMilliseconds = 1000

const agrees = (actual: Float32Array, expected: Float32Array, tolerance: number): boolean => {
  const allowed = tolerance * expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  return actual.length === expected.length && actual.every((value, at) => Math.abs(value - expected[at]!) <= allowed)
}

/** Times are compared within a round, so that a load which comes and goes bears on both. */
const clearlyFaster = (times: ReadonlyArray<number>, usual: ReadonlyArray<number>): boolean => {
  // One stall can decide a round or two, and so few rounds need a wider margin.
  const share = times.length < 3 ? 0.5 : 0.85
  return times.filter((time, round) => time < share * usual[round]!).length >= 0.75 * times.length
}

const median = (values: ReadonlyArray<number>): number => Arr.sort(values, Num.Order)[values.length >> 1] ?? 0

/** The first, unless others are clearly faster than it. */
const winner = (times: ReadonlyMap<string, ReadonlyArray<number>>): string | undefined => {
  const [usual, ...others] = times
  if (usual === undefined) return undefined
  const faster = others.filter(([, own]) => clearlyFaster(own, usual[1]))
  return (Arr.sortWith(faster, ([, own]) => median(own), Num.Order)[0] ?? usual)[0]
}

/** A variant that throws must not stop the device from opening with another. */
const attempt = <A>(effect: Effect.Effect<A, ComputeError>): Effect.Effect<Result.Result<A, string>> =>
  effect.pipe(
    Effect.mapError(({ message }) => message),
    Effect.catchDefect((defect) => Effect.fail(String(defect))),
    Effect.mapError((message) => message.split("\n")[0]!),
    Effect.result
  )

/** The first candidate is the default. If it fails, the next that works takes its place; if none does, it stays. */
export const autotune = Effect.fnUntraced(function* (
  candidates: ReadonlyArray<Candidate>,
  tolerance: number
): Effect.fn.Return<Autotuned> {
  const leftOut: Record<string, string> = {}
  const times = new Map<string, Array<number>>()

  let reference: { readonly name: string; readonly results: ReadonlyArray<Float32Array> } | undefined
  for (const { name, warmUp } of candidates) {
    const results = yield* attempt(warmUp)
    if (Result.isFailure(results)) leftOut[name] = results.failure
    else if (!results.success.every((values) => values.every(Number.isFinite))) {
      leftOut[name] = "Its result is not a number."
    } else {
      const expected = (reference ??= { name, results: results.success }).results
      if (results.success.every((values, at) => agrees(values, expected[at]!, tolerance))) times.set(name, [])
      else leftOut[name] = `Its result differs from that of "${reference.name}".`
    }
  }
  const sound = [...times.keys()]

  const deadline = (yield* Clock.currentTimeMillis) + budgetMilliseconds
  for (let round = 0; round < mostRounds && times.size > 1; round++) {
    // A card's clock rises under load, which would favour whichever always went last.
    for (const { name, time } of round % 2 === 0 ? candidates : candidates.toReversed()) {
      if (!times.has(name)) continue
      const taken = yield* attempt(time)
      if (Result.isSuccess(taken)) times.get(name)!.push(taken.success)
      else {
        leftOut[name] = taken.failure
        times.delete(name)
      }
    }
    if ((yield* Clock.currentTimeMillis) >= deadline) break
  }
  return { variant: winner(times) ?? sound[0] ?? candidates[0]!.name, milliseconds: Object.fromEntries(times), leftOut }
})
