import { expandHome } from "@effect-grpo/core/internal"
import { Starter } from "@effect-grpo/demo"
import { Effect } from "effect"
import { Argument, Command } from "effect/cli"
import { configSchema } from "../config/jsonSchema.ts"
import { print } from "../output.ts"
import { trainFlags } from "./train.ts"

export const init = Command.make(
  "init",
  { folder: Argument.String("dir").pipe(Argument.withDescription("A folder that has none of the project's files")) },
  Effect.fnUntraced(function* ({ folder }) {
    const names = yield* Starter.write(expandHome(folder), { configSchema: configSchema(trainFlags) })
    yield* print(`Wrote ${names.join(", ")} to ${folder}. There, run:\n\n${Starter.commands}`)
  })
).pipe(Command.withDescription("Write a small project that trains as it is: tasks, a reward, a config and a test"))
