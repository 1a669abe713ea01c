/** The kernels that treat each row of activations alone: RMSNorm, rotary positions and SwiGLU. */
import { expect } from "@effect/vitest"
import {
  rmsNorm,
  rmsNormBackward,
  rotaryTable,
  rotate,
  rotateBackward,
  swiglu,
  swigluBackward
} from "../src/internal.ts"
import {
  bothTunings,
  dot,
  download,
  error,
  gradientError,
  inner,
  matrix,
  onDevice,
  plus,
  range,
  run,
  seeded,
  tolerance,
  upload
} from "./support.ts"

const shapes = [
  [1, 2],
  [3, 7],
  [70, 33],
  [5, 577]
]

const rmsNormReference = (x, [weight], epsilon) =>
  x.map((row) => {
    const root = Math.sqrt(dot(row, row) / row.length + epsilon)
    return row.map((value, col) => (weight[col] * value) / root)
  })

/** The angle is rounded to f32, as it was when the model was trained. */
const rotaryReference = (x, positions, frequencies, size) =>
  x.map((row, at) =>
    row.map((value, col) => {
      const half = frequencies.length
      const index = col % size
      if (index >= 2 * half) return value
      const angle = Math.fround(positions[at] * frequencies[index % half])
      return value * Math.cos(angle) + (index < half ? -row[col + half] : row[col - half]) * Math.sin(angle)
    })
  )

const swigluReference = (gate, up) => gate.map((row, i) => row.map((g, j) => (g / (1 + Math.exp(-g))) * up[i][j]))

const frequenciesOf = (half) => range(half).map((index) => Math.fround(1e5 ** (-index / half)))

const turned = (arena, turn, values, positions, frequencies, size) => {
  const x = upload(arena, values)
  turn(arena.device, x, rotaryTable(arena, arena.indices(positions), upload(arena, [frequencies])), size)
  return download(arena, x)
}

for (const tuning of bothTunings) {
  // The larger shapes take several windows, and a grid with a surplus.
  onDevice({ tuning, limits: { bindingBytes: 2 ** 16, groupsPerDimension: 31 } })(tuning.name, (it) => {
    for (const [rows, cols] of [...shapes, [300, 65]]) {
      it.effect(`RMSNorm and its gradient on ${rows} × ${cols}`, () =>
        run(async (arena) => {
          const random = seeded(cols)
          const [x, dy, weight] = [rows, rows, 1].map((count) => matrix(random, count, cols))
          // Large enough to show if it were left out.
          const epsilon = 0.01
          const operands = [arena, upload(arena, x), upload(arena, weight), epsilon]
          const dx = await download(arena, rmsNormBackward(...operands, upload(arena, dy)))
          const added = await download(arena, rmsNormBackward(...operands, upload(arena, dy), upload(arena, x)))
          const reference = (x) => rmsNormReference(x, weight, epsilon)

          expect(error(await download(arena, rmsNorm(...operands)), reference(x))).toBeLessThan(tolerance)
          expect(gradientError(dx, (x) => inner(reference(x), dy), x)).toBeLessThan(tolerance)
          expect(error(added, plus(dx, x))).toBeLessThan(tolerance)
        })
      )

      it.effect(`SwiGLU and its gradients on ${rows} × ${cols}`, () =>
        run(async (arena) => {
          const random = seeded(cols)
          const [gate, up, dy] = [6, 1, 1].map((scale) => matrix(random, rows, cols, scale))
          const operands = [arena, upload(arena, gate), upload(arena, up)]
          const { dGate, dUp } = swigluBackward(...operands, upload(arena, dy))
          const loss = (gate, up) => inner(swigluReference(gate, up), dy)

          expect(error(await download(arena, swiglu(...operands)), swigluReference(gate, up))).toBeLessThan(tolerance)
          expect(gradientError(await download(arena, dGate), (gate) => loss(gate, up), gate)).toBeLessThan(tolerance)
          expect(gradientError(await download(arena, dUp), (up) => loss(gate, up), up)).toBeLessThan(tolerance)
        })
      )
    }

    it.effect("RMSNorm leaves a row of zeros as zeros", () =>
      run(async (arena) => {
        const y = rmsNorm(arena, arena.zeros(1, 3), upload(arena, [[1, 2, 3]]), 1e-6)
        expect(await download(arena, y)).toEqual([[0, 0, 0]])
      })
    )

    it.effect("SwiGLU saturates where an exponential would overflow", () =>
      run(async (arena) => {
        const ones = upload(arena, [[1, 1, 1, 1]])
        const gate = upload(arena, [[-1000, -100, 100, 1000]])
        const { dGate } = swigluBackward(arena, gate, ones, ones)
        expect(error(await download(arena, swiglu(arena, gate, ones)), [[0, 0, 100, 1000]])).toBeLessThan(tolerance)
        expect(error(await download(arena, dGate), [[0, 0, 1, 1]])).toBeLessThan(tolerance)
      })
    )

    for (const [name, heads, size, half, lastPosition] of [
      ["one pair", 1, 2, 1, 10],
      ["heads of 6", 3, 6, 3, 500],
      ["only the start of each head", 2, 16, 2, 500],
      ["positions up to 32,767", 2, 64, 32, 32_767],
      ["positions up to 262,143", 1, 130, 65, 262_143]
    ] as const) {
      it.effect(`rotary positions and their gradient with ${name}`, () =>
        run(async (arena) => {
          const random = seeded(size)
          const positions = [0, lastPosition, ...range(149).map(() => random.int(0, lastPosition))]
          const [x, dy] = range(2).map(() => matrix(random, positions.length, heads * size))
          const setting = [positions, frequenciesOf(half), size]
          const reference = (x) => rotaryReference(x, ...setting)
          const dx = await turned(arena, rotateBackward, dy, ...setting)

          expect(error(await turned(arena, rotate, x, ...setting), reference(x))).toBeLessThan(tolerance)
          expect(gradientError(dx, (x) => inner(reference(x), dy), x)).toBeLessThan(tolerance)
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
            rmsNorm(arena, x, weight, 1e-6),
            rmsNormBackward(arena, x, weight, 1e-6, y),
            swiglu(arena, x, y),
            ...Object.values(swigluBackward(arena, x, y, x)),
            x
          ]
          rotate(arena.device, x, rotaryTable(arena, arena.indices(rows), upload(arena, [frequenciesOf(25)])), 50)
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
