import { ContextOverflow, InputError, Learner, Progress } from "@effect-grpo/core"
import { DataFile } from "@effect-grpo/train"
import { Effect, Stream } from "effect"
import { Command } from "effect/cli"
import { adapter, compute, data, memory, source } from "../flags.ts"
import { modelLayer } from "../layers.ts"
import { print } from "../output.ts"
import { asTrained } from "../trainedModel.ts"
import { temperature } from "../trainingFlags.ts"

const scoreRows = Effect.fnUntraced(function* (
  rows: ReadonlyArray<{ readonly tokens: ReadonlyArray<number>; readonly source: string }>,
  temperature: number | undefined
) {
  const learner = yield* Learner
  const report = yield* (yield* Progress).track({ label: "Scoring", total: rows.length, unit: "rows" })
  yield* Effect.forEach(rows, ({ source, tokens }, index) =>
    learner.score(tokens, temperature).pipe(
      Effect.catchTags({
        ContextOverflow: ({ limit, message, remedy, tokens }) =>
          Effect.fail(new ContextOverflow({ limit, remedy, tokens, message: `${source}: ${message}` })),
        InputError: ({ message, remedy }) => Effect.fail(new InputError({ remedy, message: `${source}: ${message}` }))
      }),
      Effect.flatMap((logprobs) => print(JSON.stringify({ logprobs }))),
      Effect.andThen(report(index + 1))
    )
  )
}, Effect.scoped)

export const score = Command.make(
  "score",
  { source, data, adapter, compute, memory, temperature },
  Effect.fnUntraced(function* ({ adapter, compute, data, memory, source, temperature }) {
    const rows = yield* Stream.runCollect(DataFile.tokenRows(data))
    if (rows.length === 0) {
      return yield* new InputError({ message: `${data} has no rows.`, remedy: 'Give a file with rows of "tokens".' })
    }
    yield* Effect.provide(
      scoreRows(rows, temperature),
      modelLayer(source, { adapter, ...(yield* asTrained(compute, adapter)), ...memory, sequences: 1 })
    )
  })
).pipe(Command.withDescription("Print the log-probability of every token in each row of a file"))
