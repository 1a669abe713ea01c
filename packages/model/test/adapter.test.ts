import { describe, expect, it } from "@effect/vitest"
import { Effect, Logger } from "effect"
import { MockModelFiles } from "effect-grpo/testing"
import { readAdapter } from "../src/adapter/peft.ts"
import { selectProjections, targetsFor } from "../src/adapter/targets.ts"
import { chooseArchitecture } from "../src/architectures/choose.ts"
import { encodeSafetensors } from "../src/checkpoint/safetensors.ts"
import { hybrid, temporaryFolder, tiny, writeFiles } from "./support.ts"

const projectionsOf = (config: object) =>
  chooseArchitecture.pipe(
    Effect.map(({ manifest }) => manifest.projections),
    Effect.provide(MockModelFiles.layer({ "config.json": JSON.stringify(config) }))
  )

const select = Effect.fnUntraced(function* (config: object, targets?: ReadonlyArray<string>) {
  const all = yield* projectionsOf(config)
  const warnings: Array<string> = []
  const logger = Logger.make(({ logLevel, message }) => warnings.push(`${logLevel}: ${String(message)}`))
  const chosen = yield* Effect.provide(selectProjections(all, targets), Logger.layer([logger]))
  return { targets: targetsFor(all, chosen), warnings }
})

const sevenNames = ["q", "k", "v", "o", "gate", "up", "down"].map((kind) => `${kind}_proj`)
const deltaNet = ["in_proj_qkv", "in_proj_z", "in_proj_a", "in_proj_b", "out_proj"]

describe("on three linear blocks and a full one", () => {
  it.effect("the default targets include the DeltaNet projections", () =>
    Effect.gen(function* () {
      const { targets, warnings } = yield* select(hybrid)
      expect(targets.toSorted()).toEqual([...sevenNames, ...deltaNet].sort())
      expect(warnings).toEqual([])
    })
  )

  it.effect("the seven usual names work, with one warning that says what they miss", () =>
    Effect.gen(function* () {
      const { targets, warnings } = yield* select(hybrid, sevenNames)
      expect(targets.toSorted()).toEqual(sevenNames.toSorted())
      expect(warnings).toEqual([
        expect.stringMatching(/^Warn: .* 3 of the model's 4 mixers uncovered: every linear_attn/)
      ])
      expect(/add (.*)\.$/.exec(warnings[0]!)![1]!.split(", ").sort()).toEqual(deltaNet.toSorted())
    })
  )

  it.effect("a misspelt name fails", () =>
    Effect.gen(function* () {
      const error = yield* Effect.flip(select(hybrid, [...sevenNames, "in_proj_qvk"]))
      expect(error).toMatchObject({ reason: "UnknownTarget", remedy: expect.stringContaining("in_proj_qkv") })
    })
  )
})

it.effect.each<[string, object, Array<string>]>([
  ["a model with one kind of mixer", tiny, ["q_proj", "v_proj"]],
  ["the MLPs alone", hybrid, ["up_proj"]],
  ["one layer", hybrid, ["layers.0.linear_attn.out_proj"]],
  ["part of every mixer", hybrid, ["q_proj", "in_proj_qkv"]]
])("targets in %s bring no warning", ([, config, targets]) =>
  Effect.map(select(config, targets), ({ warnings }) => expect(warnings).toEqual([]))
)

describe("an adapter's keys", () => {
  const plain = (layer: number) => `model.layers.${layer}.self_attn.o_proj`
  const nested = (layer: number) => `model.language_model.layers.${layer}.self_attn.o_proj`

  const read = Effect.fnUntraced(function* (modules: Array<string>, targets: string | Array<string>) {
    const tensors = modules.flatMap((name) => [
      {
        name: `base_model.model.${name}.lora_A.weight`,
        dtype: "F32" as const,
        shape: [1, 32],
        data: new Float32Array(32)
      },
      {
        name: `base_model.model.${name}.lora_B.weight`,
        dtype: "F32" as const,
        shape: [16, 1],
        data: new Float32Array(16)
      }
    ])
    const folder = writeFiles(yield* temporaryFolder, [
      ["adapter_config.json", JSON.stringify({ peft_type: "LORA", r: 1, lora_alpha: 1, target_modules: targets })],
      ["adapter_model.safetensors", encodeSafetensors(tensors)]
    ])
    return yield* readAdapter(folder, yield* projectionsOf(tiny))
  })

  it.effect.each<[Array<string>, string | Array<string>]>([
    [[plain(1)], [plain(1)]],
    [[plain(1)], [nested(1)]],
    [[nested(1)], [plain(1)]],
    [[nested(1)], [nested(1)]],
    [[nested(1)], String.raw`.*language_model.*\.1\..*o_proj`]
  ])("%j with targets %j name the same projection", ([modules, targets]) =>
    Effect.map(read(modules, targets), ({ shape }) => expect(shape.targets).toEqual([plain(1)]))
  )

  it.effect.each<[string, Array<string>, string | Array<string>, RegExp]>([
    ["a vision key", [nested(0), "model.visual.blocks.0.attn.proj"], "all-linear", /visual.* matches no projection/],
    ["an MTP key", [plain(0), "mtp.layers.0.self_attn.o_proj"], "all-linear", /mtp.* matches no projection/],
    ["routed experts", [plain(0), "model.layers.0.mlp.experts"], "all-linear", /adapts routed experts/],
    ["a layer that the model lacks", [nested(2)], ".*", /language_model\.layers\.2.* matches no projection/],
    ["one projection under both forms", [plain(0), nested(0)], ".*", /both forms/],
    ["a form for each layer", [plain(0), nested(1)], ["o_proj"], /both forms/],
    ["a target without its tensors", [nested(0)], [nested(0), nested(1)], /language_model\.layers\.1.* is missing/]
  ])("are refused with %s", ([, modules, targets, says]) =>
    Effect.map(Effect.flip(read(modules, targets)), (error) =>
      expect(error).toMatchObject({ _tag: "AdapterError", reason: "Mismatch", message: expect.stringMatching(says) })
    )
  )
})
