import { expect } from "@effect/vitest"
import { adamw } from "../src/internal.ts"
import {
  bothTunings,
  download,
  error,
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

const defaults = {
  normaliser: 7,
  learningRate: 0.05,
  maxGradNorm: 1,
  beta1: 0.9,
  beta2: 0.999,
  epsilon: 1e-8,
  weightDecay: 0
}

const each = (values, f) => values.map((row, i) => row.map((value, j) => f(value, i, j)))

/** `clip_grad_norm_` and then `AdamW.step`, as PyTorch documents them. A limit of 0 turns clipping off. */
const reference = (
  state,
  gradient,
  { beta1, beta2, epsilon, learningRate, maxGradNorm, normaliser, weightDecay },
  t
) => {
  const norm = Math.sqrt(inner(gradient, gradient)) / normaliser
  const clip = maxGradNorm > 0 ? Math.min(1, maxGradNorm / (norm + 1e-6)) : 1
  const g = each(gradient, (value) => (clip * value) / normaliser)
  const first = each(state.first, (m, i, j) => beta1 * m + (1 - beta1) * g[i][j])
  const second = each(state.second, (v, i, j) => beta2 * v + (1 - beta2) * g[i][j] ** 2)
  const values = each(state.values, (value, i, j) => {
    const step = first[i][j] / (1 - beta1 ** t) / (Math.sqrt(second[i][j] / (1 - beta2 ** t)) + epsilon)
    return value * (1 - learningRate * weightDecay) - learningRate * step
  })
  return { values, first, second, norm }
}

const fresh = (arena, values) => ({
  values: upload(arena, values),
  first: arena.zeros(values.length, values[0].length),
  second: arena.zeros(values.length, values[0].length)
})

for (const tuning of bothTunings) {
  onDevice({ tuning, limits: { bindingBytes: 2 ** 16 } })(tuning.name, (it) => {
    for (const [name, rows, cols, changes] of [
      ["one value", 1, 1, {}],
      ["a norm below the limit", 3, 37, { maxGradNorm: 100 }],
      ["a norm above the limit", 3, 37, { maxGradNorm: 0.01 }],
      ["no limit", 3, 37, { maxGradNorm: 0, normaliser: 0.5 }],
      ["decay, other betas and a large epsilon", 5, 300, { weightDecay: 0.1, beta1: 0.5, beta2: 0.9, epsilon: 0.01 }],
      ["more values than one binding holds", 150, 131, {}]
    ] as const) {
      it.effect(`four steps with ${name}`, () =>
        run(async (arena) => {
          const random = seeded(cols)
          const update = { ...defaults, ...changes }
          const values = matrix(random, rows, cols, 0.1)
          const state = fresh(arena, values)
          const zeros = plus(values, values, -1)
          let expected = { values, first: zeros, second: zeros }
          for (const t of range(4, 1)) {
            const gradient = matrix(random, rows, cols, t)
            const norm = adamw(arena, state, upload(arena, gradient), update, t)
            expected = reference(expected, gradient, update, t)
            expect(error(await download(arena, norm), [[expected.norm]])).toBeLessThan(tolerance)
            for (const part of ["values", "first", "second"]) {
              expect(error(await download(arena, state[part]), expected[part])).toBeLessThan(tolerance)
            }
          }
        })
      )
    }

    it.effect("a gradient of zero changes nothing", () =>
      run(async (arena) => {
        const values = matrix(seeded(1), 3, 37)
        const state = fresh(arena, values)
        expect(await download(arena, adamw(arena, state, arena.zeros(3, 37), defaults, 1))).toEqual([[0]])
        expect(await download(arena, state.values)).toEqual(values)
      })
    )
  })
}
