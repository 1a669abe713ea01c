import { InputError, type ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Export } from "@effect-grpo/model"
import { Effect, FileSystem, Layer } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { maybe, text, toggle } from "../flags.ts"
import { print } from "../output.ts"
import { refuseStray } from "../tasks/check.ts"

const parameters = {
  from: Argument.String("DIR").pipe(Argument.withDescription("A run folder, or an adapter's")),
  to: maybe(text("to", "DIR"), "A new folder for the result (required, unless with --push)"),
  format: maybe(
    Flag.Literals("format", ["peft", "gguf"]),
    "The adapter's format (default: peft); gguf is for llama.cpp and Ollama"
  ),
  keyForm: maybe(
    Flag.Literals("key-form", ["causal-lm", "language-model"]),
    "The adapter's keys (default: causal-lm, but for Gemma 4); vLLM needs language-model for Qwen3.5"
  ),
  merge: maybe(Flag.Literals("merge", ["bf16", "f16", "f32"]), "Write a whole model with merged weights of this dtype"),
  model: maybe(text("model", "ID|DIR"), "The base model (default: the one that the adapter names, at its revision)"),
  push: maybe(text("push", "OWNER/NAME"), "Upload the result to this repository on the hub, which is made private"),
  isPublic: toggle("public", "Let that repository be public")
}

/** A folder that the adapter names may be relative to where it was trained, or on another machine. */
const namedBy = ({ model, revision }: Export.BaseModel): Layer.Layer<ModelFiles, ModelFilesError | InputError> =>
  Layer.catchTag(
    Hub.layer(model, { revision: revision ?? undefined }),
    "ModelFilesError",
    ({ message, reason, remedy }) =>
      Layer.unwrap(
        Effect.fail(
          new ModelFilesError({
            reason,
            message: `The adapter's base model is ${model}. ${message}`,
            remedy: reason === "NotFound" ? "Say where that model is with --model." : remedy
          })
        )
      )
  )

export const exportCommand = Command.make(
  "export",
  parameters,
  Effect.fnUntraced(function* ({ format, from, isPublic, keyForm, merge, model, push, to: kept }) {
    if (merge && keyForm) {
      return yield* new InputError({
        message: "--key-form is for an adapter, and --merge writes a whole model in its base's layout.",
        remedy: "Give one of them."
      })
    }
    if (format === "gguf")
      yield* refuseStray(
        { merge, "key-form": keyForm },
        "with --format gguf, which writes an adapter in llama.cpp's layout"
      )
    if (push !== undefined) yield* Hub.checkPush(push)
    else if (isPublic) yield* refuseStray({ public: true }, "without --push")
    else if (kept === undefined)
      return yield* new InputError({
        message: "The export has nowhere to go.",
        remedy: "Give --to DIR, or --push OWNER/NAME."
      })

    const to = kept ?? (yield* Effect.orDie(FileSystem.FileSystem.use((fs) => fs.makeTempDirectoryScoped())))
    const asAdapter = format === "gguf" ? Export.gguf({ from, to }) : Export.adapter({ from, to, keyForm })
    yield* Effect.provide(
      merge ? Export.merged({ from, to, dtype: merge }) : asAdapter,
      model === undefined ? namedBy(yield* Export.baseModel(from)) : Hub.layer(model)
    )
    if (kept !== undefined) yield* print(kept)
    if (push !== undefined) yield* print(yield* Hub.push(to, push, { public: isPublic }))
  }, Effect.scoped)
).pipe(
  Command.withDescription(
    "Write an adapter for peft or llama.cpp, or merged weights, with a model card, and print where"
  )
)
