/** Downloads the tests' model and prints its id. If the hub refuses it, the next size is tried, and then it prints `none`. */
import { ConfigProvider, Effect, Layer, Logger, Option } from "effect"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type InputError, ModelFiles, type ModelFilesError } from "../packages/core/src/index.ts"
import { Hub } from "../packages/hub/src/index.ts"
import { hasPretrained, pretrained } from "../test/support/pretrained.ts"

const candidates = new Set(hasPretrained ? [pretrained, "HuggingFaceTB/SmolLM2-360M-Instruct"] : [])
const files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]

const emptyCache = mkdtempSync(join(tmpdir(), "effect-grpo-"))
process.on("exit", () => rmSync(emptyCache, { recursive: true }))

/** A cached copy would hide a refusal, and one test starts without any. */
const askHub = (model: string): Effect.Effect<unknown, InputError | ModelFilesError> =>
  Effect.provide(
    ModelFiles.use(({ open }) => open("config.json")),
    Layer.provide(
      Hub.layer(model),
      ConfigProvider.layer(ConfigProvider.fromEnvRecord({ ...process.env, HF_HUB_CACHE: emptyCache }))
    )
  )

const download = (model: string): Effect.Effect<unknown, InputError | ModelFilesError> =>
  Effect.provide(
    ModelFiles.use(({ open }) => Effect.forEach(files, open)),
    Hub.layer(model)
  )

/** Only a refusal counts. A broken network or a full disk is a failure. */
const isServed = (model: string): Effect.Effect<boolean, InputError | ModelFilesError> =>
  Effect.andThen(askHub(model), download(model)).pipe(
    Effect.as(true),
    Effect.catchTag("ModelFilesError", (error) =>
      error.reason === "Unauthorized" || error.reason === "NotFound"
        ? Effect.as(Effect.logWarning(error.message), false)
        : Effect.fail(error)
    )
  )

const served = await Effect.runPromise(
  Effect.provideService(Effect.findFirst(candidates, isServed), Logger.LogToStderr, true)
)
console.log(Option.getOrElse(served, () => "none"))
