/** Digests by which two machines can tell that they have the same model. How it is sharded makes no difference. */
import type { ModelFormatError, ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { readModelText, sha256 } from "@effect-grpo/core/internal"
import { Effect, Option } from "effect"
import { createHash } from "node:crypto"
import type { StoredTensor } from "./safetensors.ts"

const settingsFiles = [
  "config.json",
  "generation_config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "chat_template.jinja"
]

/** Small enough that hashing one never holds up the event loop. */
const blockBytes = 2 ** 24

export const fingerprint = Effect.fnUntraced(function* (
  tensors: ReadonlyArray<StoredTensor>
): Effect.fn.Return<Record<string, string>, ModelFormatError | ModelFilesError, ModelFiles> {
  const hash = createHash("sha256")
  for (const { dtype, file, length, name, offset, shape } of tensors) {
    hash.update(`${name} ${dtype} ${shape.join()}`)
    for (let done = 0; done < length; done += blockBytes) {
      hash.update(yield* file.read(offset + done, Math.min(blockBytes, length - done)))
    }
  }
  const digests: Record<string, string> = { weights: hash.digest("hex") }
  for (const name of settingsFiles) {
    const text = yield* readModelText(name)
    if (Option.isSome(text)) digests[name] = sha256(text.value)
  }
  return digests
})
