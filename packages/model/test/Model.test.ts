import { expect, layer } from "@effect/vitest"
import { Effect } from "effect"
import type { Model } from "effect-grpo/model"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { encodeSafetensors } from "../src/checkpoint/safetensors.ts"
import {
  checkpoint,
  type Files,
  gpu,
  load,
  nudge,
  randomTensors,
  randomTokens,
  temporaryFolder,
  tiny,
  wholeRow,
  writeFiles
} from "./support.ts"

const tokens = randomTokens(seeded(1), 12)
const whole = checkpoint()
const configured = (changes: object) => ({ ...whole, "config.json": JSON.stringify({ ...tiny, ...changes }) })
const withoutWeights = { "config.json": whole["config.json"] }

const tensors = randomTensors(tiny)
const shardOf = (index: number) => `part-${index % 2}.safetensors`
const halfSharded = {
  ...withoutWeights,
  "model.safetensors.index.json": JSON.stringify({
    weight_map: Object.fromEntries(tensors.map(({ name }, index) => [name, shardOf(index)]))
  }),
  [shardOf(0)]: encodeSafetensors(tensors.filter((_, index) => index % 2 === 0))
}

const savedAdapter = Effect.fnUntraced(function* (options: Model.Options = {}, files: Files = whole) {
  const { learner } = yield* load(options, files)
  return writeFiles(yield* temporaryFolder, yield* learner.adapterFiles)
})

const expectRefusal = <A, R>(
  attempt: Effect.Effect<A, { _tag: string; reason?: string; message: string; remedy: string }, R>,
  kind: string,
  says: RegExp
) =>
  Effect.map(Effect.flip(attempt), ({ _tag, message, reason, remedy }) => {
    expect([_tag, reason].join(" ").trim()).toBe(kind)
    expect(`${message} ${remedy}`).toMatch(says)
    expect(remedy).toMatch(/^.+\.$/)
  })

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each([
    { targets: undefined, saved: ["q", "k", "v", "o", "gate", "up", "down"].map((kind) => `${kind}_proj`) },
    { targets: ["up_proj", "self_attn.v_proj"], saved: ["v_proj", "up_proj"] },
    { targets: ["layers.1.mlp.up_proj"], saved: ["model.layers.1.mlp.up_proj"] }
  ])("an adapter with targets $targets is the same after it is saved and loaded", ({ saved, targets }) =>
    Effect.gen(function* () {
      const { learner } = yield* load({ lora: { r: 3, alpha: 5, targets } })
      const untrained = yield* learner.score(tokens)
      yield* nudge(learner)
      const files = yield* learner.adapterFiles
      const adapter = writeFiles(yield* temporaryFolder, files)

      const { learner: loaded } = yield* load({ adapter })
      expect(learner.info.lora.from).toBeNull()
      expect(loaded.info.lora).toEqual({ r: 3, alpha: 5, targets: saved, from: adapter })
      expect(yield* loaded.adapterFiles).toEqual(files)
      expect(yield* loaded.score(tokens)).toEqual(yield* learner.score(tokens))
      expect(yield* loaded.score(tokens)).not.toEqual(untrained)
    })
  )

  it.effect("a new adapter follows its seed, and leaves the model as it was", () =>
    Effect.gen(function* () {
      const started = Effect.fnUntraced(function* (seed: number) {
        const { learner } = yield* load({ seed })
        return { files: yield* learner.adapterFiles, scores: yield* learner.score(tokens) }
      })
      const [first, again, other] = yield* Effect.all([started(1), started(1), started(2)])
      expect(again).toEqual(first)
      expect(other.files).not.toEqual(first.files)
      expect(other.scores).toEqual(first.scores)
    })
  )

  it.effect("shards load as the single file does", () =>
    Effect.gen(function* () {
      const rest = encodeSafetensors(tensors.filter((_, index) => index % 2 === 1))
      const { learner } = yield* load({}, { ...halfSharded, [shardOf(1)]: rest })
      expect(yield* learner.score(tokens)).toEqual(yield* (yield* load()).learner.score(tokens))
    })
  )

  it.effect.each<[string, Files, string, RegExp]>([
    [
      "truncated weights",
      { ...whole, "model.safetensors": whole["model.safetensors"].subarray(0, -1) },
      "ModelFormatError Truncated",
      /model.safetensors is truncated.*download/
    ],
    [
      "another architecture",
      configured({ model_type: "gpt2" }),
      "ModelFormatError Unsupported",
      /"gpt2".*llama, mistral, qwen2/
    ],
    [
      "GPTQ",
      configured({ quantization_config: { quant_method: "gptq" } }),
      "ModelFormatError Unsupported",
      /quantised with "gptq"/
    ],
    [
      "FP4",
      configured({ quantization_config: { load_in_4bit: true } }),
      "ModelFormatError Unsupported",
      /bitsandbytes' fp4/
    ],
    [
      "a window in Llama",
      configured({ model_type: "llama", use_sliding_window: true }),
      "ModelFormatError Unsupported",
      /sliding/
    ],
    ["another activation", configured({ hidden_act: "gelu" }), "ModelFormatError Unsupported", /gelu/],
    [
      "LongRoPE",
      configured({ rope_scaling: { type: "longrope", factor: 4 } }),
      "ModelFormatError Unsupported",
      /longrope/
    ],
    ["uneven heads", configured({ num_key_value_heads: 3 }), "ModelFormatError Unsupported", /over 3 key heads/],
    ["a config without a size", configured({ hidden_size: null }), "ModelFormatError Malformed", /hidden_size/],
    ["another model's config", configured({ intermediate_size: 32 }), "ModelFormatError Malformed", /it is 24 × 16/],
    ["a missing layer", configured({ num_hidden_layers: 3 }), "ModelFormatError Malformed", /layers\.2.*missing/],
    ["no config", {}, "ModelFilesError NotFound", /no config.json/],
    ["no weights", withoutWeights, "ModelFilesError NotFound", /no model.safetensors/],
    ["a missing shard", halfSharded, "ModelFilesError NotFound", /no part-1.safetensors/]
  ])("refuses a checkpoint with %s", ([, files, kind, says]) => expectRefusal(load({}, files), kind, says))

  it.effect.each<[Model.Options, string, RegExp]>([
    [{ lora: { targets: ["q_proj", "v_prog"] } }, "AdapterError UnknownTarget", /"v_prog".*Choose from: q_proj/],
    [{ lora: { targets: ["proj"] } }, "AdapterError UnknownTarget", /"proj"/],
    [{ lora: { targets: [] } }, "InputError", /targets/],
    [{ lora: { r: 0 } }, "InputError", /"r"/],
    [{ seed: -1 }, "InputError", /seed/],
    [{ rank: 4 } as Model.Options, "InputError", /rank/]
  ])("refuses %j before it opens the weights", ([options, kind, says]) =>
    expectRefusal(load(options, withoutWeights), kind, says)
  )

  it.effect("refuses a sequence that is longer than the context", () =>
    Effect.gen(function* () {
      const { learner, policy } = yield* load({}, configured({ max_position_embeddings: 11 }))
      const sequence = yield* policy.open({ seed: 0, step: 0, group: 0, episode: 0 })
      const says = /12 tokens.*context of 11. Shorten/
      yield* expectRefusal(sequence.append(tokens), "ContextOverflow", says)
      yield* sequence.append(tokens.slice(1))
      yield* expectRefusal(sequence.append([0]), "ContextOverflow", says)
      yield* expectRefusal(learner.score(tokens), "ContextOverflow", says)
      yield* expectRefusal(learner.gradient({ _tag: "Sft", rows: [wholeRow(tokens)] }), "ContextOverflow", says)
    })
  )

  it.effect("output that is not a number is an error, and never an update", () =>
    Effect.gen(function* () {
      const broken = tensors.map((tensor) =>
        tensor.name === "model.norm.weight" ? { ...tensor, data: tensor.data.with(0, NaN) } : tensor
      )
      const { learner, policy } = yield* load({}, { ...whole, "model.safetensors": encodeSafetensors(broken) })
      const sequence = yield* policy.open({ seed: 0, step: 0, group: 0, episode: 0 })
      yield* sequence.append(tokens)
      const sample = sequence.sample({ maxTokens: 1, stopTokens: [], temperature: 1 })
      for (const attempt of [sample, learner.score(tokens), nudge(learner)]) {
        yield* expectRefusal<unknown, never>(attempt, "ComputeError Internal", /not a number.*learning rate/)
      }
    })
  )

  it.effect("refuses an adapter that is missing, of another model, or at odds with the settings", () =>
    Effect.gen(function* () {
      const mismatch = "AdapterError Mismatch"
      const wider = yield* savedAdapter({}, checkpoint({ ...tiny, intermediate_size: 32 }))
      yield* expectRefusal(load({ adapter: wider }), mismatch, /gate_proj.lora_B.weight is 32 × 16, and should be 24/)
      const deeper = yield* savedAdapter({}, checkpoint({ ...tiny, num_hidden_layers: 3 }))
      yield* expectRefusal(load({ adapter: deeper }), mismatch, /layers\.2.*matches no projection/)
      const shallower = yield* savedAdapter({}, checkpoint({ ...tiny, num_hidden_layers: 1 }))
      yield* expectRefusal(load({ adapter: shallower }), mismatch, /layers\.1.*missing/)
      const adapter = yield* savedAdapter()
      yield* expectRefusal(load({ adapter, lora: { r: 8 } }), mismatch, /r is set to 8.*16/)
      yield* expectRefusal(load({ adapter, lora: { targets: ["q_proj"] } }), mismatch, /targets/)
      yield* expectRefusal(load({ adapter: join(adapter, "nothing") }), "AdapterError NotFound", /ENOENT/)
    })
  )

  it.effect.each([
    { peft_type: "IA3" },
    { use_dora: true },
    { use_rslora: true },
    { alpha_pattern: { q_proj: 4 } },
    { init_lora_weights: "pissa_niter_4" },
    { init_lora_weights: "olora" }
  ])("refuses an adapter with %j", (setting) =>
    Effect.gen(function* () {
      const adapter = yield* savedAdapter()
      const config = JSON.parse(readFileSync(join(adapter, "adapter_config.json"), "utf8"))
      writeFiles(adapter, [["adapter_config.json", JSON.stringify({ ...config, ...setting })]])
      yield* expectRefusal(load({ adapter }), "AdapterError Unsupported", new RegExp(Object.keys(setting)[0]!))
    })
  )
})
