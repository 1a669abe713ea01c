/** The kernels that read rows of logits: log-softmax, targets' log-probabilities with their gradient, and sampling. */
import { expect } from "@effect/vitest"
import { logSoftmax, sample, targetLogprobs, targetLogprobsBackward, uploadDraws } from "../src/internal.ts"
import {
  bothTunings,
  download,
  error,
  gradientError,
  logSoftmaxReference,
  matrix,
  onDevice,
  range,
  run,
  seeded,
  sum,
  tolerance,
  upload
} from "./support.ts"

const entropy = (logprobs) => -sum(logprobs.map((logprob) => Math.exp(logprob) * logprob))

const statisticsReference = (logits, temperature) =>
  logits.map((row) => {
    const logprobs = logSoftmaxReference(row, temperature)
    return [row[0] / temperature - logprobs[0], entropy(logprobs)]
  })

/** The loss is the sum of each target's derivative times its log-probability. */
const score = async (arena, logits, temperature, targets) => {
  const distribution = logSoftmax(arena, upload(arena, logits), temperature)
  const tokens = targets.map((own) => own.map(({ token }) => token))
  const scored = targetLogprobs(arena, distribution, tokens)
  const derivatives = targets.flat().map(({ derivative }) => derivative)
  return {
    results: await download(arena, scored.results),
    gradient: await download(arena, targetLogprobsBackward(arena, distribution, scored, derivatives))
  }
}

const draw = (arena, logits, temperature, draws) =>
  sample(arena, logSoftmax(arena, upload(arena, logits), temperature), uploadDraws(arena, draws))

/** Draws from row 0 whose keys differ in one word. */
const drawsAlong = (word, count) => range(count).map((value) => ({ row: 0, key: [7, 1, 2, 3, 4].with(word, value) }))

const chiSquared = (counts, probabilities) =>
  sum(
    probabilities.map((probability, at) => (counts[at] - sum(counts) * probability) ** 2 / (sum(counts) * probability))
  )

const tally = (drawn, tokens) => tokens.map((own) => drawn.filter(({ token }) => token === own).length)

/** χ² with two degrees of freedom passes this once in ten thousand. */
const unlikely = 18.4

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    for (const [rows, cols, scale, temperature] of [
      [2, 1, 1, 1],
      [5, 3, 4, 0.7],
      [19, 1031, 12, 1.5],
      [3, 300, 1000, 1],
      [2, 248_320, 10, 0.7]
    ]) {
      it.effect(`log-softmax of ${cols} logits within ±${scale}, at temperature ${temperature}`, () =>
        run(async (arena) => {
          const logits = matrix(seeded(cols), rows, cols, scale)
          const { statistics } = logSoftmax(arena, upload(arena, logits), temperature)
          expect(error(await download(arena, statistics), statisticsReference(logits, temperature))).toBeLessThan(
            tolerance
          )
        })
      )
    }

    it.effect("248,319 unlikely tokens are not rounded away beside a likely one", () =>
      run(async (arena) => {
        const logits = [range(248_320).fill(-17).with(0, 0)]
        const [[logSum]] = await download(arena, logSoftmax(arena, upload(arena, logits), 1).statistics)
        expect(Math.abs(logSum - Math.log1p(248_319 * Math.exp(-17)))).toBeLessThan(tolerance)
      })
    )

    for (const [rows, cols, temperature] of [
      [3, 2, 1],
      [150, 37, 0.7],
      [6, 1031, 1.5]
    ]) {
      it.effect(
        `targets' log-probabilities and their gradient on ${rows} × ${cols}, at temperature ${temperature}`,
        () =>
          run(async (arena) => {
            const random = seeded(cols)
            const logits = matrix(random, rows, cols, 4)
            const target = (token = random.int(0, cols - 1)) => ({ token, derivative: random.floats(1)[0] })
            // The first row has one token twice. Others have no target, one or several.
            const targets = range(rows).map((row) =>
              row === 0 ? [target(cols - 1), target(cols - 1)] : range((row - 1) % 4).map(() => target())
            )
            const reference = (logits) =>
              logits.flatMap((values, row) => {
                const logprobs = logSoftmaxReference(values, temperature)
                return targets[row].map(({ token }) => [logprobs[token], entropy(logprobs)])
              })
            const { gradient, results } = await score(arena, logits, temperature, targets)
            const total = (logits) =>
              sum(reference(logits).map(([logprob], at) => targets.flat()[at].derivative * logprob))

            expect(error(results, reference(logits))).toBeLessThan(tolerance)
            expect(gradientError(gradient, total, logits)).toBeLessThan(tolerance)
          })
      )
    }

    it.effect("logits with no target at all have a gradient of zero", () =>
      run(async (arena) => {
        const { gradient, results } = await score(arena, [[1, 2]], 1, [[]])
        expect(results).toEqual([])
        expect(error(gradient, [[0, 0]])).toBe(0)
      })
    )

    it.effect("a row's loss and gradient have the same bits in any chunk", () =>
      run(async (arena) => {
        const logits = matrix(seeded(1), 21, 300, 5)
        const targets = range(21).map((row) => [{ token: 14 * row, weight: row - 9.5 }])
        const whole = await score(arena, logits, 0.7, targets, "grpo")
        const part = await score(arena, logits.slice(17, 20), 0.7, targets.slice(17, 20), "grpo")
        expect(part).toEqual({ results: whole.results.slice(17, 20), gradient: whole.gradient.slice(17, 20) })
      })
    )

    for (const [word, name] of ["seed", "step", "group", "episode", "position"].entries()) {
      it.effect(`draws that differ in their ${name} follow [0.5, 0.3, 0.2]`, () =>
        run(async (arena) => {
          const drawn = await draw(arena, [[0.5, 0.3, 0.2].map(Math.log)], 1, drawsAlong(word, 2000))
          expect(sum(tally(drawn, [0, 1, 2]))).toBe(2000)
          expect(chiSquared(tally(drawn, [0, 1, 2]), [0.5, 0.3, 0.2])).toBeLessThan(unlikely)
        })
      )
    }

    it.effect("temperature shapes the draws, wherever the tokens lie in the row", () =>
      run(async (arena) => {
        const tokens = [3, 259, 300]
        const logits = range(301).map((token) => Math.log([0.5, 0.3, 0.2][tokens.indexOf(token)] ?? 1e-30))
        const counts = tally(await draw(arena, [logits], 0.5, drawsAlong(4, 3000)), tokens)
        expect(sum(counts)).toBe(3000)
        expect(chiSquared(counts, [25 / 38, 9 / 38, 4 / 38])).toBeLessThan(unlikely)
      })
    )

    it.effect("a long tail of unlikely tokens is drawn as often as its mass says", () =>
      run(async (arena) => {
        const logits = range(5001)
          .fill(Math.log(0.5 / 5000))
          .with(0, Math.log(0.5))
        const drawn = await draw(arena, [logits], 1, drawsAlong(4, 1000))
        const thirds = drawn.map(({ token }) => ({ token: Math.ceil(token / 2500) }))
        expect(chiSquared(tally(thirds, [0, 1, 2]), [0.5, 0.25, 0.25])).toBeLessThan(unlikely)
      })
    )

    it.effect("a key draws the same token in any batch, with the log-probability that the loss gives it", () =>
      run(async (arena) => {
        const logits = matrix(seeded(2), 9, 1031, 3)
        const draws = range(27).map((at) => ({ row: Math.floor(at / 3), key: [1, 2, 3, at, 5] }))
        const drawn = await draw(arena, logits, 0.7, draws)
        for (const at of [0, 13, 26]) {
          expect(await draw(arena, [logits[draws[at].row]], 0.7, [{ ...draws[at], row: 0 }])).toEqual([drawn[at]])
        }

        const targets = range(9).map((row) =>
          drawn.slice(3 * row, 3 * row + 3).map(({ token }) => ({ token, weight: 1 }))
        )
        const { results } = await score(arena, logits, 0.7, targets, "grpo")
        expect(drawn.map(({ logprob }) => logprob)).toEqual(results.map(([logprob]) => logprob))
      })
    )
  })
}
