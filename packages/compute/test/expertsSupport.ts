/** A mixture of linear experts, against float64. */
import { expect } from "@effect/vitest"
import {
  combine,
  expertMatmul,
  expertMatmulBackward,
  gatherRows,
  paddedRows,
  route,
  routeBackward,
  rowProducts,
  uploadPart
} from "../src/internal.ts"
import {
  dot,
  download,
  error,
  gradientError,
  inner,
  logSoftmaxReference,
  matrix,
  randomWeight,
  range,
  seeded,
  sum,
  upload
} from "./support.ts"

export const expectExperts = async (arena, { active, cols, dtype, experts, renormalises, rows, tokens }, tolerance) => {
  const random = seeded(tokens)
  const all = range(experts).map(() => randomWeight(arena, random, paddedRows(rows), cols, dtype))
  const bytesOf = ({ stored }) => Buffer.from(stored.buffer).fill(0, (stored.byteLength / paddedRows(rows)) * rows)
  // In two parts.
  const parts = [
    [0, 2],
    [2, experts]
  ].map(([first, end]) =>
    uploadPart(arena.device, cols, dtype, first * paddedRows(rows), Buffer.concat(all.slice(first, end).map(bytesOf)))
  )
  const weights = { experts, rows, cols, parts }
  const [x, dy, scales] = [matrix(random, tokens, cols), matrix(random, tokens, rows), matrix(random, 1, experts)]
  // The first token's logits all tie.
  const logits = matrix(random, tokens, experts, 3).with(0, range(experts).fill(1))
  const choices = logits.map((own) =>
    range(experts)
      .sort((a, b) => own[b] - own[a])
      .slice(0, active)
  )

  const reference = (x, logits) =>
    choices.map((own, token) => {
      const among = renormalises ? own : range(experts)
      const shares = logSoftmaxReference(among.map((expert) => logits[token][expert])).map(Math.exp)
      return range(rows).map((row) =>
        sum(own.map((expert) => scales[0][expert] * shares[among.indexOf(expert)] * dot(x[token], all[expert].w[row])))
      )
    })
  const forward = (x, logits) => {
    const routing = route(arena, upload(arena, logits), { active, renormalises, scales: upload(arena, scales) })
    const sorted = expertMatmul(arena, gatherRows(arena, upload(arena, x), routing.tokens), weights, routing.starts)
    return { routing, sorted, y: combine(arena, routing, sorted) }
  }

  const { routing, sorted, y } = forward(x, logits)
  const dSorted = gatherRows(arena, upload(arena, dy), routing.tokens)
  const dx = await download(
    arena,
    combine(arena, routing, expertMatmulBackward(arena, dSorted, weights, routing.starts))
  )
  const dLogits = await download(arena, routeBackward(arena, routing, rowProducts(arena, dSorted, sorted)))
  const whole = await download(arena, y)
  expect(error(whole, reference(x, logits))).toBeLessThan(tolerance)
  expect(gradientError(dx, (own) => inner(reference(own, logits), dy), x)).toBeLessThan(tolerance)
  expect(gradientError(dLogits, (own) => inner(reference(x, own), dy), logits, 1)).toBeLessThan(tolerance)
  expect(await download(arena, forward(x.slice(-1), logits.slice(-1)).y)).toEqual(whole.slice(-1))
}
