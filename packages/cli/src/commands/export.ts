import { InputError, type ModelFiles, ModelFilesError } from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Export } from "@effect-grpo/model"
import { Effect, Layer } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { maybe, text } from "../flags.ts"
import { print } from "../output.ts"

const parameters = {
  from: Argument.String("DIR").pipe(Argument.withDescription("A run folder, or an adapter's")),
  to: Flag.withDescription(text("to", "DIR"), "A new folder for the result (required)"),
  keyForm: maybe(
    Flag.Literals("key-form", ["causal-lm", "language-model"]),
    "The adapter's keys (default: causal-lm); vLLM needs language-model for Qwen3.5"
  ),
  merge: maybe(Flag.Literals("merge", ["bf16", "f16", "f32"]), "Write a whole model with merged weights of this dtype"),
  model: maybe(text("model", "ID|DIR"), "The base model (default: the one that the adapter names, at its revision)")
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
  Effect.fnUntraced(function* ({ from, keyForm, merge, model, to }) {
    if (merge && keyForm) {
      return yield* new InputError({
        message: "--key-form is for an adapter, and --merge writes a whole model in its base's layout.",
        remedy: "Give one of them."
      })
    }
    yield* Effect.provide(
      merge ? Export.merged({ from, to, dtype: merge }) : Export.adapter({ from, to, keyForm }),
      model === undefined ? namedBy(yield* Export.baseModel(from)) : Hub.layer(model)
    )
    yield* print(to)
  })
).pipe(Command.withDescription("Write an adapter in either key form, or merged weights, and print the folder"))
