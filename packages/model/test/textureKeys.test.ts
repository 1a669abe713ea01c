import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { checkpoint, gpu, load, randomTokens, tiny } from "./support.ts"

/** Heads this wide are read from textures on a software driver, so the sampler keeps its keys there. */
const wideHeads = checkpoint({ ...tiny, num_attention_heads: 2, num_key_value_heads: 1, head_dim: 64 })

layer(gpu)((it) => {
  it.effect("sequences that decode beside others' prompts, while the tables grow, get the learner's bits", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* load({}, wideHeads)
      const random = seeded(1)
      const common = randomTokens(random, 30)
      const play = Effect.fnUntraced(function* (length: number, episode: number) {
        const sequence = yield* policy.open({ seed: 1, step: 0, group: 0, episode })
        const tokens: Array<number> = []
        const drawn = new Map<number, number>()
        for (const given of [[...common, ...randomTokens(random, length)], randomTokens(random, length), [3]]) {
          yield* sequence.append(given)
          tokens.push(...given)
          const sample = yield* sequence.sample({ maxTokens: 2 + 3 * episode, stopTokens: [], temperature: 1 })
          sample.tokens.forEach((token, at) => drawn.set(tokens.push(token) - 1, sample.logprobs[at]!))
        }
        return { tokens, drawn }
      })
      for (const { drawn, tokens } of yield* Effect.forEach([3, 400, 9, 150, 40], play, { concurrency: "unbounded" })) {
        const scores = yield* learner.score(tokens)
        expect([...drawn.values()]).toEqual([...drawn.keys()].map((at) => scores[at]))
      }
    })
  )
})
