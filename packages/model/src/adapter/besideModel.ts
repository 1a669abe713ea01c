/** An adapter that was saved into the model's own folder. transformers applies one unasked. */
import { ModelFiles, type ModelFilesError } from "@effect-grpo/core"
import { expandHome } from "@effect-grpo/core/internal"
import { Effect, Option } from "effect"
import { resolve } from "node:path"
import { configFile } from "./peft.ts"

/** `adapter` is the folder of the one that is in use. */
export const warnOfAdapterBesideModel = Effect.fnUntraced(function* (
  adapter: string | undefined
): Effect.fn.Return<void, ModelFilesError, ModelFiles> {
  const { id, open } = yield* ModelFiles
  if (adapter !== undefined && resolve(expandHome(adapter)) === resolve(expandHome(id))) return
  if (Option.isNone(yield* open(configFile))) return
  yield* Effect.logWarning(
    `${id} has an ${configFile}, and that adapter is not applied. ` +
      "To use it, give its folder as the adapter (--adapter), and its base as the model."
  )
})
