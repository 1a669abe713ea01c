/** Mixed precision against our own f32, and how a model comes by its precision. */
import { expect, it, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Gpu } from "effect-grpo"
import { currentDevice, open, tunings } from "../../packages/compute/src/internal.ts"
import { encodeSafetensors } from "../../packages/model/src/checkpoint/safetensors.ts"
import {
  gpu,
  hybrid,
  load,
  randomTensors,
  randomTokens,
  tiny,
  update,
  wholeRow
} from "../../packages/model/test/support.ts"
import { seeded } from "../support/random.ts"

const wider = { hidden_size: 48, intermediate_size: 72 }
/** With DeltaNet heads of a few values, rounding the weights to eleven bits moves even f32's gradient by several percent. */
const realHeads = { linear_key_head_dim: 128, linear_value_head_dim: 128, linear_num_value_heads: 4 }
const configs = [
  ...["llama", "qwen2", "qwen3"].map((model_type) => ({ ...tiny, ...wider, model_type })),
  { ...hybrid, ...wider, ...realHeads }
]

/** Tensors that are scaled up, and those that undo it. Every product's input, and attention's values, then have that size. */
const larger = /(layernorm|model\.norm|linear_attn\.norm)\.weight$|(v|up)_proj\.bias$/
const smaller = /(q_proj|k_proj|o_proj|gate_proj|down_proj|in_proj_\w+|out_proj|lm_head)\.weight$/

const withActivationsOf = (size, config) => {
  const centre = (name) => (config.model_type === hybrid.model_type && /(layernorm|model\.norm)/.test(name) ? 1 : 0)
  const tensors = randomTensors(config).map(({ data, name, ...tensor }) => ({
    ...tensor,
    name,
    data: data.map((value) =>
      larger.test(name) ? (value + centre(name)) * size - centre(name) : smaller.test(name) ? value / size : value
    )
  }))
  return { "config.json": JSON.stringify(config), "model.safetensors": encodeSafetensors(tensors) }
}

const prompt = randomTokens(seeded(1), 50)
const rowsWith = (advantage) =>
  [1, -0.5, -0.7].map((share, at) => {
    const tokens = [...prompt, ...randomTokens(seeded(2 + at), 20)]
    return {
      tokens,
      mask: tokens.map((_, position) => Number(position >= prompt.length)),
      advantage: share * advantage
    }
  })

const gradientOf = (learner, rows) =>
  Effect.scoped(
    Effect.flatMap(learner.gradient({ _tag: "Grpo", rows, temperature: 1 }), learner.replication.exportGradient)
  )

const inPrecision = (state, precision) =>
  new Map(state).set("optimizer.json", Buffer.from(JSON.stringify({ steps: 0, precision })))

const norm = (values) => Math.sqrt(values.reduce((total, value) => total + value * value, 0))

layer(gpu, { excludeTestServices: true })((it) => {
  for (const [what, advantage, size] of [
    ["ordinary values", 1, 1],
    ["advantages of 1e-6", 1e-6, 1],
    ["activations of 1e5", 1, 1e5]
  ]) {
    it.effect.each(configs)(`$model_type: the gradient is within 1% of f32's with ${what}`, (config, { annotate }) =>
      Effect.gen(function* () {
        const { learner } = yield* load({ precision: "auto" }, withActivationsOf(size, config))
        // After this no factor is zero, and LoRA's terms are about as large as the weights'.
        const first = yield* learner.gradient({ _tag: "Sft", rows: [wholeRow(prompt)] })
        yield* learner.apply(first, { ...update, learningRate: 0.02 / size, maxGradNorm: 0 })
        const state = yield* learner.replication.state
        const [exact, mixed] = yield* Effect.forEach([undefined, "mixed"], (precision) =>
          Effect.andThen(learner.restore(inPrecision(state, precision)), gradientOf(learner, rowsWith(advantage)))
        )
        const error = norm(Array.from(mixed, (value, at) => value - exact[at])) / norm(Array.from(exact))
        yield* Effect.promise(() => annotate(JSON.stringify({ error })))
        expect(error).toBeGreaterThan(1e-5)
        expect(error).toBeLessThan(0.01)
      })
    )
  }

  it.effect("auto follows a restored state, and a precision that was asked for refuses another", () =>
    Effect.gen(function* () {
      const [auto, mixed, f32] = yield* Effect.forEach(["auto", "mixed", "f32"], (precision) =>
        Effect.map(load({ precision }), ({ learner }) => learner)
      )
      expect(auto.info.precision).toBe(yield* (yield* currentDevice).fastestPrecision)
      for (const [source, other] of [
        [mixed, f32],
        [f32, mixed]
      ]) {
        const state = yield* source.state
        yield* auto.restore(state)
        expect(auto.info.precision).toBe(source.info.precision)
        expect(yield* auto.score(prompt)).toEqual(yield* source.score(prompt))
        expect(yield* Effect.flip(other.restore(state))).toMatchObject({
          _tag: "ModelFormatError",
          message: `The run computes in ${source.info.precision} precision, and ${other.info.precision} was asked for.`
        })
      }
    })
  )
})

it.live("a device that cannot compute in mixed precision says why, when it is asked to and when a state needs it", () =>
  Effect.gen(function* () {
    const says = expect.stringMatching(/mixed.*EFFECT_GRPO_KERNELS=gpu/)
    expect(yield* Effect.flip(load({ precision: "mixed" }))).toMatchObject({ _tag: "InputError", message: says })
    const { learner } = yield* load({ precision: "auto" })
    const refusal = yield* Effect.flip(learner.restore(inPrecision(yield* learner.state, "mixed")))
    expect(refusal).toMatchObject({ _tag: "ModelFormatError", message: says })
    expect(learner.info.precision).toBe("f32")
  }).pipe(Effect.provide(Layer.effect(Gpu, open({ tuning: tunings.software, kernels: "gpu" }))))
)
