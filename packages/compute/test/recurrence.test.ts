/** The convolution and the gated delta rule, over trees of runs. */
import { expect } from "@effect/vitest"
import {
  columns,
  convolution,
  convolutionBackward,
  deltaInputs,
  deltaInputsBackward,
  deltaRule,
  deltaRuleBackward,
  qkvWidth,
  scanLayout
} from "../src/internal.ts"
import {
  apart,
  beside,
  bothTunings,
  dot,
  download,
  error,
  gradientError,
  inner,
  matrix,
  onDevice,
  range,
  run,
  seeded,
  sum,
  tolerance,
  upload
} from "./support.ts"

/** A trunk with a fork in the middle and three at its end, runs shorter than the convolution, and a second root. */
const runs = [
  { first: 0, rows: 9, from: undefined, to: 0 },
  { first: 9, rows: 1, from: 0, to: 1 },
  { first: 10, rows: 2, from: 1, to: 2 },
  { first: 12, rows: 5, from: 2, to: undefined },
  { first: 17, rows: 1, from: 2, to: undefined },
  { first: 18, rows: 7, from: 2, to: undefined },
  { first: 25, rows: 4, from: 0, to: undefined },
  { first: 29, rows: 6, from: undefined, to: undefined }
]
const rows = 35
const slots = 3

/** Each row's output, where `step` takes a state and a row to the next state and that output. */
const walk = (runs, initial, step) => {
  const saved = []
  return runs.flatMap(({ first, from, rows, to }) => {
    let state = from === undefined ? initial : saved[from]
    const outputs = range(rows, first).map((row) => {
      const [next, output] = step(state, row)
      state = next
      return output
    })
    if (to !== undefined) saved[to] = state
    return outputs
  })
}

const convolve = (x, w) =>
  walk(
    runs,
    range(w[0].length - 1).map(() => x[0].map(() => 0)),
    (past, row) => {
      const reach = [...past, x[row]]
      return [
        reach.slice(1),
        w.map((taps, channel) =>
          dot(
            taps,
            reach.map((values) => values[channel])
          )
        )
      ]
    }
  )

const sigmoid = (x) => 1 / (1 + Math.exp(-x))
const unit = (values, scale) => values.map((value) => (scale * value) / Math.sqrt(dot(values, values) + 1e-6))

/** A head's state is a list of its columns. */
const delta = ({ keys, keySize, values, valueSize }, { a, b, bias, logRate, x }, runs) =>
  walk(
    runs,
    range(values).map(() => range(valueSize).map(() => range(keySize).fill(0))),
    (states, row) => {
      const active = x[row].map((value) => value * sigmoid(value))
      const part = (start, size) => active.slice(start, start + size)
      const heads = states.map((columns, head) => {
        const own = Math.floor(head / (values / keys))
        const q = unit(part(own * keySize, keySize), 1 / Math.sqrt(keySize))
        const k = unit(part((keys + own) * keySize, keySize), 1)
        const v = part(2 * keys * keySize + head * valueSize, valueSize)
        const alpha = Math.exp(-Math.exp(logRate[0][head]) * Math.log1p(Math.exp(a[row][head] + bias[0][head])))
        const next = columns.map((column, j) => {
          const update = sigmoid(b[row][head]) * (v[j] - alpha * dot(column, k))
          return column.map((value, i) => alpha * value + k[i] * update)
        })
        return { next, o: next.map((column) => dot(column, q)) }
      })
      return [heads.map(({ next }) => next), heads.flatMap(({ o }) => o)]
    }
  )

const operands = (heads, logRate, bias, count = rows, random = seeded(heads.keySize)) => {
  const byHead = (values) => [range(heads.values).map((head) => values[head % values.length])]
  return {
    x: matrix(random, count, qkvWidth(heads), 2),
    a: matrix(random, count, heads.values),
    b: matrix(random, count, heads.values, 3),
    logRate: byHead(logRate),
    bias: byHead(bias)
  }
}

/** a and b follow a column that is not theirs. */
const uploaded = (arena, { a, b, ...given }) => ({
  ...Object.fromEntries(Object.entries(given).map(([name, values]) => [name, upload(arena, values)])),
  ab: columns(
    upload(
      arena,
      beside(
        a.map(() => [NaN]),
        a,
        b
      )
    ),
    1
  )
})

const stateWidth = ({ keySize, values, valueSize }) => values * keySize * valueSize
const aligned = { keys: 2, values: 4, keySize: 8, valueSize: 20 }
const odd = { keys: 1, values: 3, keySize: 17, valueSize: 9 }

/** The largest is slow in float64, so it has one small tree. In the `shared` family, the others leave lanes and tiles part empty. */
const shapes = [
  ["small heads", aligned, { seeds: 4, longest: 10 }],
  ["Qwen3.5's 128 × 128 state", { keys: 1, values: 1, keySize: 128, valueSize: 128 }, { seeds: 1, longest: 1 }],
  ["odd sizes", odd, { seeds: 3, longest: 10 }]
]

const rowsIn = (runs) => sum(runs.map(({ rows }) => rows))
const inSequence = (runs) => runs.map((run, at) => ({ ...run, first: rowsIn(runs.slice(0, at)) }))

/** Run i saves slot i, and resumes an earlier one. The first is longer than a block of the `shared` family. */
const randomTree = (random, longest) =>
  inSequence(
    range(slots + 1).map((at) => ({
      rows: random.int(1, longest) + (at === 0 ? 8 : 0),
      from: at === 0 ? undefined : random.int(0, at - 1),
      to: at < slots ? at : undefined
    }))
  )

const randomCuts = (random, left = rows) => {
  const length = Math.min(left, random.int(1, 12))
  return length === left ? [length] : [length, ...randomCuts(random, left - length)]
}

const expectReference = async (arena, heads, given, runs) => {
  const dO = matrix(seeded(1), rowsIn(runs), heads.values * heads.valueSize)
  const scan = scanLayout(arena, runs, true)
  const projections = uploaded(arena, given)
  const states = arena.empty(slots, stateWidth(heads))
  const saved = deltaRule(arena, heads, scan, { ...deltaInputs(arena, heads, projections), states })
  const inside = deltaRuleBackward(arena, heads, scan, saved, upload(arena, dO), arena.zeros(slots, states.cols))
  const dAb = arena.empty(dO.length, projections.ab.of.cols)
  const dx = await download(arena, deltaInputsBackward(arena, heads, projections, saved.gates, inside, dAb))
  const [, da, db] = apart(await download(arena, dAb), 1, heads.values, heads.values)

  const tree = JSON.stringify(runs)
  expect(error(await download(arena, saved.o), delta(heads, given, runs)), `o over ${tree}`).toBeLessThan(tolerance)
  for (const [name, gradient] of Object.entries({ x: dx, a: da, b: db })) {
    const loss = (values) => inner(delta(heads, { ...given, [name]: values }, runs), dO)
    expect(gradientError(gradient, loss, given[name]), `d${name} over ${tree}`).toBeLessThan(tolerance)
  }
}

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    it.effect.each([1, 4])("a convolution of width %i and its gradient", (width) =>
      run(async (arena) => {
        const random = seeded(width)
        const [x, dy, w] = [matrix(random, rows, 21), matrix(random, rows, 21), matrix(random, 21, width)]
        const scan = scanLayout(arena, runs, true)
        const wider = upload(
          arena,
          beside(
            x,
            x.map(() => [NaN])
          )
        )
        const y = convolution(arena, scan, wider, 21, upload(arena, w), arena.empty(slots, 21 * (width - 1)))
        const dStates = arena.zeros(slots, 21 * (width - 1))
        const dWider = arena.empty(rows, 22)
        convolutionBackward(arena.device, scan, upload(arena, dy), upload(arena, w), dStates, dWider)
        const [dx] = apart(await download(arena, dWider), 21)
        expect(error(await download(arena, y), convolve(x, w))).toBeLessThan(tolerance)
        expect(gradientError(dx, (x) => inner(convolve(x, w), dy), x)).toBeLessThan(tolerance)
      })
    )

    it.effect.each([
      ["mixed memories", aligned, operands(aligned, [-5, -1, 0, 1], [0.5, -0.5])],
      ["odd sizes", odd, operands(odd, [-3, 0], [0])],
      ["heads that forget at once", aligned, operands(aligned, [2], [1.5])],
      ["tiny rates", aligned, operands(aligned, [3], [-9])]
    ])("the delta rule and its gradients with %s", ([, heads, given]) =>
      run((arena) => expectReference(arena, heads, given, runs))
    )

    it.effect.each(shapes)(
      "the delta rule and its gradients over random trees, with %s",
      ([, heads, { longest, seeds }]) =>
        run(async (arena) => {
          for (const seed of range(seeds, 1)) {
            const random = seeded(seed)
            const tree = randomTree(random, longest)
            const given = operands(heads, [-4, 0], [0], rowsIn(tree), random)
            await expectReference(arena, heads, given, tree)
          }
        })
    )

    it.effect.each(shapes)("any cuts give the outputs and the state of one run, with %s", ([, heads]) =>
      run(async (arena) => {
        const inputs = deltaInputs(arena, heads, uploaded(arena, operands(heads, [-4, 0], [0])))
        const results = async (lengths) => {
          const chain = inSequence(lengths.map((rows, at) => ({ rows, from: at === 0 ? undefined : 0, to: 0 })))
          const states = arena.empty(1, stateWidth(heads))
          const { o } = deltaRule(arena, heads, scanLayout(arena, chain, false), { ...inputs, states })
          return [await download(arena, o), await download(arena, states)]
        }
        const [o, state] = await results([rows])
        for (const lengths of [range(rows).fill(1), ...range(4, 1).map((seed) => randomCuts(seeded(seed)))]) {
          const [cutO, cutState] = await results(lengths)
          expect([error(cutO, o), error(cutState, state)], `cut into ${lengths.join()}`).toEqual([0, 0])
        }
      })
    )

    it.effect("decoding in place, and resuming, give the bits of one prefill", () =>
      run(async (arena) => {
        const { a, b, x, ...frozen } = operands(aligned, [-5, 0], [0])
        const taps = upload(arena, matrix(seeded(2), qkvWidth(aligned), 4))
        const [history, states] = [arena.empty(2, 3 * qkvWidth(aligned)), arena.empty(2, stateWidth(aligned))]
        const outputs = (first, rows) => {
          const scan = scanLayout(arena, [{ first: 0, rows, from: first === 0 ? undefined : 1, to: 1 }], false)
          const own = (values) => values.slice(first, first + rows)
          const projections = uploaded(arena, { ...frozen, a: own(a), b: own(b) })
          const convolved = convolution(arena, scan, upload(arena, own(x)), qkvWidth(aligned), taps, history)
          const inputs = deltaInputs(arena, aligned, { ...projections, x: convolved })
          return download(arena, deltaRule(arena, aligned, scan, { ...inputs, states }).o)
        }
        const whole = await outputs(0, rows)
        const pieces = []
        for (const length of [2, 1, 1, 20, 1, 10]) pieces.push(...(await outputs(pieces.length, length)))
        expect(pieces).toEqual(whole)
      })
    )
  })
}
