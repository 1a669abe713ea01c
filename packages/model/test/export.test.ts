import { describe, expect, it } from "@effect/vitest"
import { Deferred, Effect, Fiber, Layer, Logger, Option } from "effect"
import { ModelFiles, Progress } from "effect-grpo"
import { Export } from "effect-grpo/model"
import { MockModelFiles } from "effect-grpo/testing"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { withWarnings } from "../../../test/support/warnings.ts"
import { encodeSafetensors, readHeader, readTensor } from "../src/checkpoint/safetensors.ts"
import { fromFloats, toFloats } from "../src/export/values.ts"
import {
  checkpoint,
  type Files,
  largestDifference,
  randomTensors,
  temporaryFolder,
  tiny,
  writeFiles
} from "./support.ts"

const name = "model.layers.1.mlp.up_proj"
const rank = 5

/** A run folder whose adapter covers one projection, with alpha / r = 2. */
const runFolder = Effect.fnUntraced(function* ({ config = tiny, spread = 0.3, settings = {} } = {}) {
  const { hidden_size: cols, intermediate_size: rows } = config
  const [a, b] = [
    seeded(1).floats(rank * cols, 0.3),
    seeded(2)
      .floats(rows * rank, 1)
      .map((value) => value * spread)
  ]
  const root = yield* temporaryFolder
  const from = join(root, "run")
  const peft = { peft_type: "LORA", r: rank, lora_alpha: 2 * rank, target_modules: [name], ...settings }
  const weights = encodeSafetensors([
    { name: `base_model.model.${name}.lora_A.weight`, dtype: "F32", shape: [rank, cols], data: a },
    { name: `base_model.model.${name}.lora_B.weight`, dtype: "F32", shape: [rows, rank], data: b }
  ])
  writeFiles(join(from, "adapter"), [
    ["adapter_config.json", JSON.stringify(peft)],
    ["adapter_model.safetensors", weights]
  ])
  return { root, from, to: join(root, "new", "export"), a, b, weights }
})

const on = (files: Files = checkpoint()) => Effect.provide(MockModelFiles.layer(files))

const tensorsIn = Effect.fnUntraced(function* (path: string) {
  const bytes = readFileSync(path)
  const read = (offset: number, length: number) => Effect.succeed(bytes.subarray(offset, offset + length))
  const stored = yield* readHeader({ location: path, size: bytes.length, read })
  return new Map((yield* Effect.forEach(stored, readTensor)).map((tensor) => [tensor.name, tensor]))
})

const warningsOf = <A, E, R>(effect: Effect.Effect<A, E, R>) => {
  const lines: Array<string> = []
  const logger = Logger.make(({ message }) => lines.push(String(message)))
  return Effect.as(Effect.provide(effect, Logger.layer([logger])), lines)
}

const refusal = <A, R>(attempt: Effect.Effect<A, Export.Failure, R>) =>
  Effect.map(
    Effect.flip(attempt),
    (error) => `${error._tag} ${"reason" in error ? error.reason : ""}: ${error.message} ${error.remedy}`
  )

describe("rounding", () => {
  it.each([
    ["BF16", 2 ** -7],
    ["F16", 2 ** -10]
  ] as const)("to %s goes to the nearest value, and ties go to the even one", (dtype, unit) => {
    const steps = [0.49, 0.5, 0.51, 1.5, 2.5, 1 / unit - 0.5]
    const values = Float32Array.from(steps.flatMap((step) => [1 + step * unit, -1 - step * unit]))
    const expected = [0, 0, 1, 2, 2, 1 / unit].flatMap((step) => [1 + step * unit, -1 - step * unit])
    expect([...toFloats(dtype, fromFloats(dtype, values))]).toEqual(expected)
  })

  it("keeps a NaN, whatever its payload", () => {
    const values = new Float32Array(Uint32Array.of(0x7f800001, 0xffffffff).buffer)
    expect([...toFloats("BF16", fromFloats("BF16", values))]).toEqual([NaN, NaN])
  })
})

describe("a merge", () => {
  it.effect("adds the update to its projection alone, and reads a large tensor in pieces", () =>
    Effect.gen(function* () {
      const config = { ...tiny, intermediate_size: 40_000 }
      const { a, b, from, to } = yield* runFolder({ config })
      const files = yield* Effect.provide(ModelFiles, MockModelFiles.layer(checkpoint(config)))
      const reads: Array<number> = []
      const open = (name: string) =>
        Effect.map(
          files.open(name),
          Option.map((file) => ({
            ...file,
            read: (offset: number, length: number) => (reads.push(length), file.read(offset, length))
          }))
        )
      yield* Effect.provide(Export.merged({ from, to, dtype: "f32" }), Layer.succeed(ModelFiles, { ...files, open }))

      const merged = yield* tensorsIn(join(to, "model.safetensors"))
      const update = (at: number) =>
        [0, 1, 2, 3, 4].reduce((sum, k) => sum + 2 * b[(at >> 4) * rank + k]! * a[16 * k + (at % 16)]!, 0)
      for (const { data, name: tensor } of randomTensors(config)) {
        const found = merged.get(tensor)!.data
        if (tensor === `${name}.weight`) {
          const expected = data.map((value, at) => value + update(at))
          expect(largestDifference(toFloats("F32", found), expected)).toBeLessThan(1e-6)
          expect(Math.max(...reads)).toBeLessThan(data.byteLength)
        } else expect(Buffer.from(data.buffer).equals(found), `${tensor} is copied`).toBe(true)
      }
    })
  )

  it.effect("copies what is not a weight, and changes only the dtype in the config", () =>
    Effect.gen(function* () {
      const { from, to } = yield* runFolder()
      const config = (dtype: string) => JSON.stringify({ ...tiny, torch_dtype: dtype }).replace("{", '{"dropout": 0.0,')
      const companions = ["tokenizer.json", "additional_chat_templates/tool_use.jinja", "preprocessor_config.json"]
      const integers = Buffer.from(
        encodeSafetensors([{ name: "ids", dtype: "F32", shape: [1], data: Int32Array.of(7) }])
      )
      integers.write("I32", integers.indexOf("F32"))
      const weight_map = { ids: "ids.safetensors", [`${name}.weight`]: "rest.safetensors" }
      yield* Export.merged({ from, to, dtype: "bf16" }).pipe(
        on({
          ...Object.fromEntries(companions.map((file) => [file, `the text of ${file}`])),
          "config.json": config("float32"),
          "model.safetensors.index.json": JSON.stringify({ weight_map }),
          "ids.safetensors": integers,
          "rest.safetensors": checkpoint()["model.safetensors"]
        })
      )
      for (const file of companions) expect(readFileSync(join(to, file), "utf8")).toBe(`the text of ${file}`)
      expect(readFileSync(join(to, "config.json"), "utf8")).toBe(config("bfloat16"))
      expect(readFileSync(join(to, "ids.safetensors"))).toEqual(integers)
    })
  )

  it.effect("warns when rounding drowns the update", () =>
    Effect.gen(function* () {
      const merge = (spread: number, dtype: "bf16" | "f32") =>
        Effect.flatMap(runFolder({ spread }), ({ from, to }) => warningsOf(on()(Export.merged({ from, to, dtype }))))
      expect(yield* merge(1e-3, "bf16")).toEqual([expect.stringMatching(/bf16 moved .* by \d+% .* merge in f32/)])
      expect(yield* merge(1e-3, "f32")).toEqual([])
      expect(yield* merge(0.3, "bf16")).toEqual([])
    })
  )

  const { "config.json": config } = checkpoint()
  const without = encodeSafetensors(randomTensors(tiny).filter((tensor) => tensor.name !== `${name}.weight`))
  it.effect.each<[string, number, Files, RegExp]>([
    ["a value beyond f16", 1e7, checkpoint(), /^ExportError NotFinite: .*up_proj.weight .*too large.* bf16/],
    ["a diverged adapter", NaN, checkpoint(), /^ExportError NotFinite: .*not a number/],
    ["no weights", 1, { "config.json": config }, /^ModelFilesError NotFound: .*no model.safetensors/],
    ["a missing tensor", 1, { "config.json": config, "model.safetensors": without }, /Malformed: .*up_proj.*missing/],
    ["another model", 1, checkpoint({ ...tiny, intermediate_size: 32 }), /^AdapterError Mismatch/]
  ])("fails on %s, and leaves nothing", ([, spread, files, says]) =>
    Effect.gen(function* () {
      const { from, root, to } = yield* runFolder({ spread })
      expect(yield* refusal(on(files)(Export.merged({ from, to, dtype: "f16" })))).toMatch(says)
      expect(readdirSync(root)).toEqual(["run"])
    })
  )

  it.effect("holds its folder while it runs, and leaves it empty when interrupted", () =>
    Effect.gen(function* () {
      const { from, to } = yield* runFolder()
      writeFiles(to, [])
      const started = yield* Deferred.make<void>()
      const track = () => Effect.succeed(() => Effect.andThen(Deferred.succeed(started, undefined), Effect.never))
      const merge = on()(Export.merged({ from, to, dtype: "f32" }))
      const fiber = yield* Effect.forkChild(Effect.provideService(merge, Progress, { track }))
      yield* Deferred.await(started)
      expect(yield* refusal(merge)).toMatch(/^ExportError Exists: .*running/)
      expect(readdirSync(to)).toEqual([".partial"])
      yield* Fiber.interrupt(fiber)
      expect(readdirSync(to)).toEqual([])
      yield* merge
      expect(readdirSync(to)).toEqual(["README.md", "config.json", "model.safetensors"])
    })
  )
})

describe("an adapter's export", () => {
  const withoutWeights = on({ "config.json": JSON.stringify(tiny) })
  const commit = "a".repeat(40)

  it.effect("needs no weights, keeps the values, and names the model that it was checked against", () =>
    Effect.gen(function* () {
      const { from, to, weights } = yield* runFolder({
        settings: { base_model_name_or_path: "mock", revision: commit }
      })
      expect(yield* Export.baseModel(from)).toEqual({ model: "mock", revision: commit })
      const warnings = yield* warningsOf(withoutWeights(Export.adapter({ from: join(from, "adapter"), to })))
      expect(warnings).toEqual([expect.stringContaining(`trained on mock at ${commit}`)])
      expect(readFileSync(join(to, "adapter_model.safetensors"))).toEqual(weights)
      expect(yield* Export.baseModel(to)).toEqual({ model: "mock", revision: null })
    })
  )

  it.effect("refuses what it cannot do, and touches nothing", () =>
    Effect.gen(function* () {
      const { from, root, to } = yield* runFolder()
      const before = readdirSync(root, { recursive: true })
      const attempt = (options: object) => refusal(withoutWeights(Export.adapter({ from, to, ...options })))
      expect(yield* attempt({ keyForm: "language-model" })).toMatch(/^AdapterError Unsupported: mock is a text-only/)
      expect(yield* attempt({ keyForm: "vllm" })).toMatch(/^InputError .*keyForm/)
      expect(yield* attempt({ from: root })).toMatch(/^AdapterError NotFound: .*run folder/)
      expect(yield* attempt({ to: from })).toMatch(/^ExportError Exists: .*not empty/)
      expect(yield* attempt({ to: join(from, "adapter") })).toMatch(/^ExportError Exists/)
      expect(yield* attempt({ to: join(from, "adapter", "adapter_config.json") })).toMatch(/^ExportError Io/)
      expect(yield* refusal(Export.baseModel(from))).toMatch(/does not name its base model.*--model/)
      expect(readdirSync(root, { recursive: true })).toEqual(before)
    })
  )
})

it.effect("the model card has the base model, the settings, and only this adapter's own held-out result", () =>
  Effect.gen(function* () {
    const { from, root } = yield* runFolder()
    const endings = { finished: 8, replied: 0, turn_limit: 0, token_limit: 0, failed: 0 }
    const result = (step: number, outcome: number) => ({
      step,
      outcome,
      interval: [0.1, 0.9],
      episodes: 8,
      tasks: 4,
      pass_at_k: {},
      mixed_groups: 0,
      endings,
      by_task: []
    })
    const run = {
      format: 1,
      method: "grpo",
      model: "m",
      revision: null,
      settings: { learning_rate: 0.5 },
      versions: {}
    }
    let exports = 0
    const card = Effect.fnUntraced(function* (files: Record<string, string>, revision: string | null = "abc") {
      writeFiles(from, Object.entries(files))
      const to = join(root, `export-${exports++}`)
      yield* Effect.updateService(Export.gguf({ from, to }), ModelFiles, (own) => ({
        ...own,
        id: "owner/name",
        revision
      })).pipe(on())
      expect(readdirSync(to)).toEqual(["README.md", "adapter.gguf"])
      return readFileSync(join(to, "README.md"), "utf8")
    })
    expect(yield* card({})).toMatch(
      /^---\nbase_model: "owner\/name"\n.*`owner\/name` at `abc`, with rank 5 and alpha 10/s
    )
    expect(yield* card({}, null)).not.toContain("owner")
    const evaluated = {
      "run.json": JSON.stringify(run),
      "eval.json": JSON.stringify({ before: result(0, 0.25), "step-1": result(1, 0.75) })
    }
    expect(yield* card({ ...evaluated, "metrics.jsonl": '{"step":1}\n{"st' })).toMatch(
      /Before training \| 0.250 .*After step 1 \| 0.750 \| 0.100 to 0.900 \| 4 \| 8 \|.*"learning_rate": 0.5/s
    )
    expect(yield* card({ "metrics.jsonl": '{"step":1}\n{"step":2}\n' })).toContain("has not been evaluated")
    expect(yield* card({ "metrics.jsonl": '{"step":1,"eval_loss_before":2}\n{"step":2,"eval_loss":1}\n' })).toContain(
      "loss is 1.0000, and was 2.0000"
    )
    expect(yield* withWarnings(card({ "run.json": "{" }))).toMatchObject({
      warnings: [expect.stringContaining("leaves out the run")]
    })
  })
)
