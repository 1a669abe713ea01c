/** Top-k, top-p and min-p, against a sorted row in float64. */
import { expect } from "@effect/vitest"
import { logSoftmax, sample, targetLogprobs, targetLogprobsBackward, truncate, uploadDraws } from "../src/internal.ts"
import {
  bothTunings,
  download,
  error,
  matrix,
  onDevice,
  range,
  run,
  seeded,
  sum,
  tolerance,
  upload
} from "./support.ts"

/** Each token's probability of being drawn. */
const reference = (logits, { minP = 0, temperature, topK = 0, topP = 1 }) => {
  const sorted = Float64Array.from(logits).sort().reverse()
  const weight = (logit) => Math.exp((logit - sorted[0]) / temperature)
  const candidates = sorted.filter((logit) => logit >= sorted[Math.min(topK || Infinity, sorted.length) - 1])
  const wanted = topP * sum([...candidates].map(weight))
  let mass = 0
  const cutoff = topP === 1 ? candidates.at(-1) : candidates.find((logit) => (mass += weight(logit)) >= wanted)
  const weights = logits.map((logit) => (logit >= cutoff && weight(logit) >= minP ? weight(logit) : 0))
  const total = sum(weights)
  return weights.map((own) => own / total)
}

const truncated = (arena, logits, sampling) =>
  truncate(arena, logSoftmax(arena, upload(arena, logits), sampling.temperature), sampling)

const keyed = (count) => range(count).map((position) => ({ row: 0, key: [7, 1, 2, 3, position] }))

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    it.effect("the gradient is that of the tokens that are kept, for any settings, sizes and ties", () =>
      run(async (arena) => {
        const random = seeded(1)
        for (let trial = 0; trial < 40; trial++) {
          const cols = random.pick([1, 2, 37, 300, 1031])
          const grain = random.pick([2, 2 ** 20])
          const logits = matrix(random, 3, cols, random.pick([0.01, 4, 60])).map((row) =>
            row.map((logit) => Math.fround(Math.round(grain * logit) / grain))
          )
          const sampling = {
            temperature: random.pick([0.3, 1, 1.7]),
            topK: random.pick([0, 1, 5, 2000]),
            topP: random.pick([1, 0.93, 0.41, 1e-9]),
            minP: random.pick([0, 0, 0.07, 1])
          }
          // A target need not be among them, once the adapter has changed.
          const targets = logits.map(() => [random.int(0, cols - 1)])
          const distribution = truncated(arena, logits, sampling)
          const picked = targetLogprobs(arena, distribution, targets)
          const gradient = await download(arena, targetLogprobsBackward(arena, distribution, picked, [1, 1, 1]))
          const expected = logits.map((row, at) =>
            reference(row, sampling).map(
              (share, token) => (Number(token === targets[at][0]) - share) / sampling.temperature
            )
          )
          const worst = Math.max(...gradient.flat().map((value, at) => Math.abs(value - expected.flat()[at])))
          expect(worst).toBeLessThan(1e-4)
        }
      })
    )

    it.effect("a row has the same cutoff in any batch, and a draw keeps the whole distribution's log-probability", () =>
      run(async (arena) => {
        const logits = matrix(seeded(2), 9, 1031, 3)
        const sampling = { temperature: 0.7, topK: 50, topP: 0.8 }
        const all = await download(arena, truncated(arena, logits, sampling).kept)
        const one = truncated(arena, [logits[5]], sampling)
        expect(await download(arena, one.kept)).toEqual([all[5]])
        const [{ logprob, token }] = await sample(arena, one, uploadDraws(arena, keyed(1)))
        expect(error([[logprob]], [[Math.log(reference(logits[5], { temperature: 0.7 })[token])]])).toBeLessThan(
          tolerance
        )
      })
    )

    // A head of 30 tokens that lie anywhere, and a tail with a third of the mass.
    const random = seeded(3)
    const logits = Array.from(random.floats(248_320, 1), (noise) => Math.fround(noise - 11.5))
    for (const rank of range(30)) logits[random.int(0, logits.length - 1)] = Math.fround(-0.15 * rank)

    it.effect.each([
      { temperature: 1, topK: 20 },
      { temperature: 1, topP: 0.6 },
      { temperature: 1.2, minP: 0.1 },
      { temperature: 0.7, topK: 25, topP: 0.95, minP: 0.02 },
      { temperature: 1, topP: 0.8 }
    ])("draws from 248,320 tokens follow the truncated distribution: %j", (sampling) =>
      run(async (arena) => {
        const shares = reference(logits, sampling)
        const drawn = await sample(arena, truncated(arena, [logits], sampling), uploadDraws(arena, keyed(600)))
        expect(drawn.filter(({ token }) => shares[token] === 0)).toEqual([])

        // Five bins of about equal mass, from the likeliest tokens down.
        const byRank = range(shares.length)
          .filter((token) => shares[token] > 0)
          .sort((a, b) => shares[b] - shares[a])
        const [masses, counts, binOf] = [[0, 0, 0, 0, 0], [0, 0, 0, 0, 0], new Map()]
        for (const token of byRank) {
          binOf.set(token, Math.min(4, Math.floor(5 * sum(masses))))
          masses[binOf.get(token)] += shares[token]
        }
        for (const { token } of drawn) counts[binOf.get(token)]++
        const chiSquared = sum(masses.map((mass, bin) => mass && (counts[bin] - 600 * mass) ** 2 / (600 * mass)))
        // With four degrees of freedom, it passes this once in ten thousand.
        expect(chiSquared).toBeLessThan(23.5)
      })
    )
  })
}
