/** Downloads the tests' model and prints its id. If the hub refuses it, the next size is tried, and then it prints `none`. */
import { Effect, Logger, Option } from "effect"
import { ModelFiles } from "../packages/core/src/index.ts"
import { Hub } from "../packages/hub/src/index.ts"
import { hasPretrained, pretrained } from "../test/support/pretrained.ts"

const candidates = new Set(hasPretrained ? [pretrained, "HuggingFaceTB/SmolLM2-360M-Instruct"] : [])
const files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]

/** Only a refusal counts. A broken network or a full disk is a failure. */
const isServed = (model: string): Effect.Effect<boolean, unknown> =>
  ModelFiles.use(({ open }) => Effect.forEach(files, open)).pipe(
    Effect.map((found) => found.every(Option.isSome)),
    Effect.provide(Hub.layer(model)),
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
