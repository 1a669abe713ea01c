import { expect, it } from "@effect/vitest"
import { Array as Arr, Effect, Layer } from "effect"
import { Gpu } from "effect-grpo"
import { seeded } from "../../../test/support/random.ts"
import { currentDevice, open } from "../../compute/src/internal.ts"
import { checkpoint, hybrid, load, nudge, randomTokens, tiny } from "./support.ts"

/** Four pairs, of which each shares a prompt. */
const prompts = Arr.makeBy(8, (episode) => [...randomTokens(seeded(episode >> 1), 400), episode])
const turns = 2
const sampled = 3

/** Every sequence stays open to the end, so one that had no room would wait, and then put another out. */
const play = (config, bindingBytes) =>
  Effect.gen(function* () {
    const { learner, policy } = yield* load({ contextLength: 512 }, checkpoint(config))
    yield* nudge(learner)
    const { meter } = yield* currentDevice
    meter.reset()
    const sequences = yield* Effect.forEach(prompts, (prompt, episode) =>
      Effect.tap(policy.open({ seed: 1, step: 1, group: episode >> 1, episode }), ({ append }) => append(prompt))
    )
    const turn = Effect.forEach(
      sequences,
      ({ sample }) => sample({ maxTokens: sampled, stopTokens: [], temperature: 1 }),
      { concurrency: "unbounded" }
    )
    return { samples: yield* Effect.replicateEffect(turn, turns), computed: meter.counts.get("sampler") }
  }).pipe(
    Effect.scoped,
    Effect.provide(Layer.effect(Gpu, open({ limits: { bindingBytes }, kernels: process.env.EFFECT_GRPO_KERNELS })))
  )

it.live.each([tiny, hybrid])(
  "$model_type: sequences that overflow a binding run together, to the same bits",
  (config) =>
    Effect.gen(function* () {
      // It holds 1,024 tokens.
      const banked = yield* play(config, 2 ** 16)
      expect(banked).toEqual(yield* play(config, 2 ** 27))
      expect(banked.computed).toBe(4 * 400 + 8 * turns * sampled)
    })
)
