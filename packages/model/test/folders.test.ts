import { expect, layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Hub } from "effect-grpo/hub"
import { Export, Model } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { withWarnings } from "../../../test/support/warnings.ts"
import { folder, loading, refused, shards } from "./folderCases.ts"
import { type Files, gpu, load, randomTensors, randomTokens, temporaryFolder, tiny, writeFiles } from "./support.ts"

const tokens = randomTokens(seeded(1), 12)

const read = (files: Files) =>
  Effect.flatMap(load({}, files), ({ learner }) =>
    Effect.all({
      scores: learner.score(tokens),
      digest: Effect.map(learner.replication.fingerprint, ({ weights }) => weights)
    })
  ).pipe(Effect.scoped, withWarnings)

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect.each(Object.entries(loading))("reads %s", ([, { files, means, warns }]) =>
    Effect.gen(function* () {
      const { value, warnings } = yield* read(files)
      expect(yield* read(means)).toEqual({ value, warnings: [] })
      expect(warnings).toEqual(warns ? [expect.stringMatching(warns)] : [])
    })
  )

  it.effect.each(Object.entries(refused))("refuses %s", ([, { files, says }]) =>
    Effect.map(Effect.flip(load({}, files)), ({ _tag, message, remedy }) => {
      expect(_tag).toBe("ModelFormatError")
      expect(`${message} ${remedy}`).toMatch(says)
    })
  )

  it.effect.each([1, 2, 3])("however tensors are spread and repeated over shards, the model is one (seed %i)", (seed) =>
    Effect.gen(function* () {
      const random = seeded(seed)
      const homes = randomTensors(tiny).map((tensor) => ({ tensor, parts: [random.int(0, 2), random.int(0, 2)] }))
      const parts = [0, 1, 2].map((at) => homes.flatMap(({ parts, tensor }) => (parts.includes(at) ? [tensor] : [])))
      expect(yield* read(shards(parts))).toEqual(yield* read(folder(tiny)))
    })
  )

  it.effect("a shard of nothing but the vision tower is not opened", () =>
    Effect.gen(function* () {
      const files = shards([randomTensors(tiny)], { "model.visual.pos_embed.weight": "absent.safetensors" })
      expect(yield* read(files)).toEqual(yield* read(folder(tiny)))
    })
  )

  it.effect("a head that the config ties must fit in memory too", () =>
    Effect.gen(function* () {
      const wide = { ...tiny, vocab_size: 2 ** 16, max_position_embeddings: 16, dtype: "float32" }
      const files = folder({ ...wide, tie_word_embeddings: true }, randomTensors(wide))
      const planned = (files: Files, options: Model.Options) =>
        Effect.provide(Model.plan(options), MockModelFiles.layer(files))
      const sizes = { contextLength: 16, sequences: 1, activationBytes: 0 }
      const options = { ...sizes, memoryBytes: (yield* planned(files, sizes)).totalBytes }
      expect((yield* planned(files, options)).totalBytes).toBe(options.memoryBytes)
      expect(yield* Effect.flip(load(options, files))).toMatchObject({ _tag: "ComputeError", reason: "OutOfMemory" })
    })
  )

  it.effect("an adapter in the model's folder is warned of, unless it is the one in use", () =>
    Effect.gen(function* () {
      const { learner } = yield* load()
      const model = writeFiles(yield* temporaryFolder, [
        ...Object.entries(folder(tiny)),
        ...(yield* learner.adapterFiles)
      ])
      const warningsWith = (options: Model.Options) =>
        Layer.build(Layer.provide(Model.layer(options), Hub.layer(model))).pipe(
          withWarnings,
          Effect.map(({ warnings }) => warnings)
        )
      expect(yield* warningsWith({})).toEqual([expect.stringMatching(/adapter_config\.json.*not applied.*--adapter/)])
      expect(yield* warningsWith({ adapter: `${model}/` })).toEqual([])
    })
  )

  it.effect("a merge keeps the files that transformers_weights names", () =>
    Effect.gen(function* () {
      const { learner } = yield* load()
      const from = writeFiles(yield* temporaryFolder, yield* learner.adapterFiles)
      const to = join(yield* temporaryFolder, "merged")
      const { files } = loading["transformers_weights naming an index"]!
      yield* Effect.provide(Export.merged({ from, to, dtype: "f32" }), MockModelFiles.layer(files))
      expect(readdirSync(to).sort()).toEqual([
        "README.md",
        "config.json",
        "mine.safetensors.index.json",
        "part-0.safetensors"
      ])
    })
  )
})
