import { OrsServer } from "@effect-grpo/ors"
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { maybe, text } from "../flags.ts"
import { print } from "../output.ts"
import { loadDefinition } from "../tasks/modules.ts"
import { secretVariable } from "../tasks/ors.ts"

export const serve = Command.make(
  "serve",
  {
    module: Argument.String("module").pipe(Argument.withDescription("A .ts or .js file that exports an environment")),
    port: Flag.Int("port").pipe(Flag.withDescription("0 picks a free one (default: 8080)"), Flag.withDefault(8080)),
    host: maybe(text("host", "ADDRESS"), "The address to listen on (default: loopback)"),
    key: maybe(text("api-key-variable", "NAME"), "Require the API key that this variable holds"),
    idleTimeout: maybe(Flag.Finite("idle-timeout"), "Seconds after which an unused session is torn down (default: 900)")
  },
  Effect.fnUntraced(function* ({ host, idleTimeout, key, module, port }) {
    const definition = yield* loadDefinition(module)
    const apiKey = key === undefined ? undefined : yield* secretVariable(key)
    const { url } = yield* OrsServer.serve(definition, {
      apiKey,
      host,
      port,
      idleTimeout: idleTimeout && idleTimeout * 1000
    })
    yield* print(url)
    yield* Effect.logInfo(`Serving "${definition.name}". Press Ctrl-C to stop.`)
    return yield* Effect.never
  }, Effect.scoped)
).pipe(Command.withDescription("Serve an environment written in TypeScript over ORS, and print its URL"))
