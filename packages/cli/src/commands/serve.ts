import { Definition, InputError } from "@effect-grpo/core"
import { OrsServer } from "@effect-grpo/ors"
import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { statSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { secretVariable } from "../environmentLayer.ts"
import { maybe, text } from "../flags.ts"
import { print } from "../output.ts"

const remedy = "Name a module whose default export is made by Definition.make."

const cannotLoad = (module: string, error: unknown): InputError => {
  const cause = (error instanceof Error ? error.message : String(error)).split("\n")[0]!
  return new InputError({
    message: `Cannot load ${module}: ${cause}`,
    remedy: cause.startsWith("Cannot find package")
      ? "Keep the module inside a project that has installed what it imports."
      : "Correct the module, so that Node can import it."
  })
}

const load = Effect.fnUntraced(function* (module: string): Effect.fn.Return<Definition.Definition, InputError> {
  const isFile = yield* Effect.orElseSucceed(
    Effect.try(() => statSync(module).isFile()),
    () => false
  )
  if (!isFile) return yield* new InputError({ message: `There is no file ${module}.`, remedy })
  const loaded = yield* Effect.tryPromise({
    try: (): Promise<{ readonly default?: unknown }> => import(pathToFileURL(module).href),
    catch: (error) => cannotLoad(module, error)
  })
  if (Definition.isDefinition(loaded.default)) return loaded.default
  return yield* new InputError({ message: `The default export of ${module} is not an environment.`, remedy })
})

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
    const definition = yield* load(module)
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
