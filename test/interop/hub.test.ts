import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { beforeEach, expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, FileSystem, Option } from "effect"
import { Hub } from "effect-grpo/hub"
import { readModelText } from "../../packages/core/src/internal.ts"
import { oracle } from "../support/oracle.ts"
import { needPretrained, pretrained as model } from "../support/pretrained.ts"

beforeEach(needPretrained)

it.live("Python reads a cache that we filled from the hub, and we read what it adds", () =>
  Effect.gen(function* () {
    const cache = yield* FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())
    const read = (names: Array<string>, env: Record<string, string> = {}) =>
      Effect.forEach(names, (name) => Effect.map(readModelText(name), Option.getOrNull)).pipe(
        Effect.provide(Hub.layer(model)),
        Effect.provide(
          ConfigProvider.layer(ConfigProvider.fromEnvRecord({ ...process.env, HF_HUB_CACHE: cache, ...env }))
        )
      )

    const cached = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    const absent = ["no_such_file.json"]
    const fetch = ["generation_config.json"]
    const ours = yield* read(cached)
    expect(JSON.parse(ours[0]!).model_type).toBe("llama")
    expect(yield* read(absent)).toEqual([null])

    const python = yield* Effect.promise(() => oracle("chat_cache.py", { model, cache, cached, absent, fetch }))
    expect(python).toMatchObject({ cached: ours, absent: [true], warnings: [] })
    expect(yield* read(fetch, { HF_HUB_OFFLINE: "1" })).toEqual(python.fetched)
  }).pipe(Effect.provide(NodeFileSystem.layer))
)
