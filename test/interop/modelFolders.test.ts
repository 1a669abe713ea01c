/** Folders whose files or keys disagree, as transformers' Auto classes read them and as we do. */
import { afterAll, beforeAll, describe, expect, it, layer } from "@effect/vitest"
import { Effect, Layer, Record, Struct } from "effect"
import { Learner } from "effect-grpo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { readChatFiles } from "../../packages/chat/src/files.ts"
import * as Tokenizers from "../../packages/chat/test/folderCases.ts"
import * as Models from "../../packages/model/test/folderCases.ts"
import {
  type Files,
  gpu,
  largestDifference,
  load,
  nudge,
  randomTokens,
  tiny,
  writeFiles
} from "../../packages/model/test/support.ts"
import { oracle } from "../support/oracle.ts"
import { needPretrained, pretrained } from "../support/pretrained.ts"
import { seeded } from "../support/random.ts"
import { withWarnings } from "../support/warnings.ts"

const root = mkdtempSync(join(tmpdir(), "effect-grpo-"))
afterAll(() => rmSync(root, { recursive: true }))

const tokens = randomTokens(seeded(1), 40)

const write = (files: Files) => {
  const folder = mkdtempSync(join(root, "model-"))
  mkdirSync(join(folder, "additional_chat_templates"))
  return writeFiles(folder, Object.entries(files))
}

const withAdapter = write(Models.folder(tiny))
const models: Record<string, { folder: string }> = {
  ...Record.map({ ...Models.loading, ...Models.refused }, ({ files }) => ({ folder: write(files) })),
  plain: { folder: write(Models.folder(tiny)) },
  withAdapter: { folder: withAdapter }
}

const refusedTokenizers = Object.entries(Tokenizers.refused).filter(([, { transformers }]) => transformers)
const tokenizer = (folder: Tokenizers.Folder, text = "") => ({ folder: write(Tokenizers.asFiles(folder)), text })
const tokenizers = {
  ...Record.map(Tokenizers.loading, ({ folder, text }) => tokenizer(folder, text)),
  ...Object.fromEntries(refusedTokenizers.map(([name, one]) => [name, tokenizer(one.folder, one.transformers![0])]))
}

let expected: {
  models: Record<string, { error?: string; logprobs: Array<number>; missing: Array<string>; unexpected: Array<string> }>
  tokenizers: Record<string, Record<string, unknown>>
}

beforeAll(async () => {
  const trained = Effect.flatMap(load(), ({ learner }) => Effect.andThen(nudge(learner), learner.adapterFiles))
  writeFiles(withAdapter, await Effect.runPromise(Effect.provide(Effect.scoped(trained), gpu)))
  expected = await oracle("model_folders.py", { models, tokenizers, tokens })
})

const score = (folder: string, options: Model.Options = {}) =>
  Learner.use((learner) => learner.score(tokens)).pipe(
    Effect.provide(Layer.provide(Model.layer(options), Hub.layer(folder))),
    withWarnings
  )

layer(gpu, { excludeTestServices: true })("a model", (it) => {
  it.effect.each(Object.keys(Models.loading))("with %s", (name) =>
    Effect.gen(function* () {
      const { error, logprobs, missing, unexpected } = expected.models[name]!
      expect({ error, missing }).toEqual({ missing: [] })
      const { value, warnings } = yield* score(models[name]!.folder)
      expect(largestDifference(value, logprobs)).toBeLessThan(1e-4)
      expect(warnings.some((warning) => warning.includes("left out"))).toBe(unexpected.length > 0)
    })
  )

  it.effect("with an adapter in its folder is transformers' once that adapter is named", () =>
    Effect.gen(function* () {
      const { logprobs } = expected.models.withAdapter!
      expect(largestDifference(logprobs, expected.models.plain!.logprobs)).toBeGreaterThan(0.1)
      const { value } = yield* score(withAdapter, { adapter: withAdapter })
      expect(largestDifference(value, logprobs)).toBeLessThan(1e-4)
    })
  )
})

it.each(Object.entries(Models.refused))(
  "a model with %s is not the plain model to transformers either",
  (name, one) => {
    const { error, logprobs, missing } = expected.models[name]!
    const differs = () => largestDifference(logprobs, expected.models.plain!.logprobs) > 0.01
    expect(error ? "fails" : missing.length > 0 ? "invents" : differs() ? "differs" : "agrees").toBe(one.transformers)
  }
)

describe("a tokenizer", () => {
  it.effect.each(Object.entries(Tokenizers.loading))("with %s", ([name, { differsIn, folder, text }]) =>
    Effect.gen(function* () {
      const { value } = yield* Tokenizers.readFolder(folder, text)
      const ours: Record<string, unknown> = JSON.parse(JSON.stringify(value))
      const theirs = expected.tokenizers[name]!
      const differing: ReadonlyArray<string> = differsIn ?? []
      expect(Struct.omit(ours, differing)).toEqual(Struct.omit(theirs, differing))
      for (const key of differing) expect(ours[key]).not.toEqual(theirs[key])
    })
  )

  it.each(refusedTokenizers)("with %s, which is refused, has these ids in transformers", (name, { transformers }) => {
    expect(expected.tokenizers[name]).toMatchObject({ ids: transformers![1] })
  })
})

layer(gpu, { excludeTestServices: true })((it) => {
  it.effect("a published model loads with no warning", (context) =>
    Effect.gen(function* () {
      needPretrained(context)
      const loading = Effect.andThen(readChatFiles, Layer.build(Model.layer()))
      expect((yield* withWarnings(Effect.provide(loading, Hub.layer(pretrained)))).warnings).toEqual([])
    })
  )
})
