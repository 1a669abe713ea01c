/** The kernels that treat each row of activations alone: norms, gates and SwiGLU. */
import { expect } from "@effect/vitest"
import {
  activate,
  columns,
  gatedNorm,
  gatedNormBackward,
  outputGate,
  outputGateBackward,
  rmsNorm,
  rmsNormBackward,
  swiglu,
  swigluBackward
} from "../src/internal.ts"
import {
  apart,
  beside,
  bothTunings,
  download,
  error,
  gradientError,
  inner,
  matrix,
  onDevice,
  plus,
  range,
  rmsNormReference,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

const shapes = [
  [1, 2],
  [3, 7],
  [70, 33],
  [5, 577],
  [9, 600]
]

const swigluReference = (gate, up) => gate.map((row, i) => row.map((g, j) => (g / (1 + Math.exp(-g))) * up[i][j]))

const valuesOf = (arena, activation) => download(arena, activate(arena, activation))

for (const tuning of bothTunings) {
  // The larger shapes take several windows, and a grid with a surplus.
  onDevice({ tuning, limits: { bindingBytes: 2 ** 17, groupsPerDimension: 31 } })(tuning.name, (it) => {
    for (const [rows, cols] of [...shapes, [300, 65]]) {
      it.effect(`RMSNorm and its gradient on ${rows} × ${cols}`, () =>
        run(async (arena) => {
          const random = seeded(cols)
          const [x, dy, weight] = [rows, rows, 1].map((count) => matrix(random, count, cols))
          // Large enough to show if it were left out.
          const epsilon = 0.01
          const operands = [upload(arena, x), upload(arena, weight), epsilon]
          const dx = await download(arena, rmsNormBackward(arena, ...operands, upload(arena, dy)))
          const added = await download(arena, rmsNormBackward(arena, ...operands, upload(arena, dy), upload(arena, x)))
          const reference = (x) => rmsNormReference(x, weight, epsilon)

          expect(error(await valuesOf(arena, rmsNorm(...operands)), reference(x))).toBeLessThan(tolerance)
          expect(gradientError(dx, (x) => inner(reference(x), dy), x)).toBeLessThan(tolerance)
          expect(error(added, plus(dx, x))).toBeLessThan(tolerance)
        })
      )

      it.effect(`SwiGLU and its gradients on ${rows} × ${cols}`, () =>
        run(async (arena) => {
          const random = seeded(cols)
          const [gate, up, dy] = [6, 1, 1].map((scale) => matrix(random, rows, cols, scale))
          const both = upload(arena, beside(gate, up))
          const [dGate, dUp] = apart(await download(arena, swigluBackward(arena, both, upload(arena, dy))), cols, cols)
          const loss = (gate, up) => inner(swigluReference(gate, up), dy)

          expect(error(await valuesOf(arena, swiglu(both)), swigluReference(gate, up))).toBeLessThan(tolerance)
          expect(gradientError(dGate, (gate) => loss(gate, up), gate)).toBeLessThan(tolerance)
          expect(gradientError(dUp, (up) => loss(gate, up), up)).toBeLessThan(tolerance)
        })
      )
    }

    it.effect("RMSNorm leaves a row of zeros as zeros", () =>
      run(async (arena) => {
        const y = rmsNorm(arena.zeros(1, 3), upload(arena, [[1, 2, 3]]), 1e-6)
        expect(await valuesOf(arena, y)).toEqual([[0, 0, 0]])
      })
    )

    it.effect("SwiGLU saturates where an exponential would overflow", () =>
      run(async (arena) => {
        const ones = upload(arena, [[1, 1, 1, 1]])
        const both = upload(arena, [[-1000, -100, 100, 1000, 1, 1, 1, 1]])
        const [dGate] = apart(await download(arena, swigluBackward(arena, both, ones)), 4)
        expect(error(await valuesOf(arena, swiglu(both)), [[0, 0, 100, 1000]])).toBeLessThan(tolerance)
        expect(error(dGate, [[0, 0, 1, 1]])).toBeLessThan(tolerance)
      })
    )

    for (const [rows, heads, size] of [
      [40, 3, 5],
      [7, 20, 8]
    ]) {
      const cols = heads * size
      const [o, z, other, dy] = range(4).map((seed) => matrix(seeded(seed), rows, cols, 2))

      it.effect(`a gated norm and its gradients with ${heads} heads of ${size}`, () =>
        run(async (arena) => {
          const weight = matrix(seeded(5), 1, size)
          const reference = (o, z) =>
            swigluReference(
              z,
              beside(...apart(o, ...range(heads).fill(size)).map((head) => rmsNormReference(head, weight, 0.01)))
            )
          const both = upload(arena, beside(other, z))
          const norm = { o: upload(arena, o), z: columns(both, cols), weight: upload(arena, weight), epsilon: 0.01 }
          const dBoth = arena.clone(both)
          const dO = await download(arena, gatedNormBackward(arena, norm, upload(arena, dy), dBoth))
          const [untouched, dZ] = apart(await download(arena, dBoth), cols, cols)

          expect(error(await valuesOf(arena, gatedNorm(norm)), reference(o, z))).toBeLessThan(tolerance)
          expect(gradientError(dO, (o) => inner(reference(o, z), dy), o)).toBeLessThan(tolerance)
          expect(gradientError(dZ, (z) => inner(reference(o, z), dy), z)).toBeLessThan(tolerance)
          expect(untouched).toEqual(other)
        })
      )

      it.effect(`an output gate and its gradients with ${heads} heads of ${size}`, () =>
        run(async (arena) => {
          const all = beside(other, z, dy)
          const gateAt = (col) => col + (Math.floor(col / size) + 1) * size
          const reference = (o, all) =>
            o.map((row, i) => row.map((value, col) => value / (1 + Math.exp(-all[i][gateAt(col)]))))
          const operands = { o: upload(arena, o), projected: upload(arena, all) }
          const dAll = arena.zeros(rows, 3 * cols)
          const dO = await download(arena, outputGateBackward(arena, operands, size, upload(arena, dy), dAll))

          expect(
            error(await valuesOf(arena, outputGate(operands.o, operands.projected, size)), reference(o, all))
          ).toBeLessThan(tolerance)
          expect(gradientError(dO, (o) => inner(reference(o, all), dy), o)).toBeLessThan(tolerance)
          expect(gradientError(await download(arena, dAll), (all) => inner(reference(o, all), dy), all)).toBeLessThan(
            tolerance
          )
        })
      )
    }

    it.effect("a row gives the same bits in any batch", () =>
      run(async (arena) => {
        const random = seeded(1)
        const [a, b] = range(2).map(() => matrix(random, 200, 150))
        const weight = upload(arena, matrix(random, 1, 150))
        const results = async (rows) => {
          const [x, y] = [a, b].map((values) =>
            upload(
              arena,
              rows.map((row) => values[row])
            )
          )
          const tensors = [
            activate(arena, rmsNorm(x, weight, 1e-6)),
            rmsNormBackward(arena, x, weight, 1e-6, y),
            activate(arena, swiglu(x)),
            swigluBackward(arena, x, activate(arena, swiglu(y)))
          ]
          const values = []
          for (const tensor of tensors) values.push(await download(arena, tensor))
          return values
        }
        const whole = await results(range(200))
        for (const rows of [[199], [131, 7, 64]]) {
          expect(await results(rows)).toEqual(whole.map((values) => rows.map((row) => values[row])))
        }
      })
    )
  })
}
