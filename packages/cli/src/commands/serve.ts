import { Definition, InputError } from "@effect-grpo/core"
import { OrsServer } from "@effect-grpo/ors"
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { pathToFileURL } from "node:url"
import { maybe } from "../flags.ts"
import { print } from "../output.ts"

const remedy = "Name a module whose default export is made by Definition.make."

export const serve = Command.make(
  "serve",
  {
    module: Argument.String("module").pipe(Argument.withDescription("A .ts or .js file that exports an environment")),
    port: Flag.Int("port").pipe(Flag.withDescription("0 picks a free one (default: 8080)"), Flag.withDefault(8080)),
    host: maybe(Flag.String("host"), "The address to listen on (default: loopback)")
  },
  Effect.fnUntraced(function* ({ host, module, port }) {
    const loaded = yield* Effect.tryPromise({
      try: (): Promise<{ readonly default?: unknown }> => import(pathToFileURL(module).href),
      catch: (error) => new InputError({ message: `Cannot load ${module}: ${String(error).split("\n")[0]}`, remedy })
    })
    if (!Definition.isDefinition(loaded.default)) {
      return yield* new InputError({ message: `The default export of ${module} is not an environment.`, remedy })
    }
    const { url } = yield* OrsServer.serve(loaded.default, { host, port })
    yield* print(url)
    yield* Effect.logInfo(`Serving "${loaded.default.name}". Press Ctrl-C to stop.`)
    return yield* Effect.never
  }, Effect.scoped)
).pipe(Command.withDescription("Serve an environment written in TypeScript over ORS, and print its URL"))
