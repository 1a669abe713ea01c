import { InputError } from "@effect-grpo/core"
import { count } from "@effect-grpo/core/internal"
import { OrsServer } from "@effect-grpo/ors"
import { OpenAiServer } from "@effect-grpo/serve"
import { Effect, Layer, Option } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { maybe, text } from "../flags.ts"
import { print } from "../output.ts"
import { refuseStray } from "../tasks/check.ts"
import { loadDefinition } from "../tasks/modules.ts"
import { secretVariable } from "../tasks/ors.ts"
import { resolveModel, trainedModel } from "../trainedModel.ts"

const parameters = {
  module: Argument.String("module").pipe(
    Argument.withDescription("A .ts or .js file that exports an environment, in place of --model"),
    Argument.optional
  ),
  port: Flag.Int("port").pipe(Flag.withDescription("0 picks a free one (default: 8080)"), Flag.withDefault(8080)),
  host: maybe(text("host", "ADDRESS"), "The address to listen on (default: loopback)"),
  key: maybe(text("api-key-variable", "NAME"), "Require the API key that this variable holds"),
  idleTimeout: maybe(Flag.Finite("idle-timeout"), "Seconds after which an unused session is torn down (default: 900)"),
  model: trainedModel,
  concurrency: maybe(Flag.Int("concurrency"), "The most replies that the model samples at once (default: 16)")
}

type Flags = Command.Command.Config.Infer<typeof parameters>

const serveModule = Effect.fnUntraced(function* (
  module: string,
  { concurrency, idleTimeout, model }: Flags,
  address: OpenAiServer.Options
) {
  const { contextLength, memoryBytes, ...named } = model
  yield* refuseStray(
    { ...named, concurrency, "context-length": contextLength, "device-memory": memoryBytes },
    "with a module",
    "Serve a module or a model."
  )
  const definition = yield* loadDefinition(module)
  const { url } = yield* OrsServer.serve(definition, { ...address, idleTimeout: idleTimeout && idleTimeout * 1000 })
  return { url, name: `"${definition.name}"` }
})

const serveModel = Effect.fnUntraced(function* (
  { concurrency = 16, idleTimeout, model }: Flags,
  address: OpenAiServer.Options
) {
  if (model.model === undefined && model.adapter === undefined)
    return yield* new InputError({
      message: "There is nothing to serve.",
      remedy: "Give --model, --adapter, or an environment's module."
    })
  yield* refuseStray({ "idle-timeout": idleTimeout }, "with a model")
  const { layer, name } = yield* resolveModel(model, yield* count("--concurrency", concurrency))
  const { url } = yield* Effect.provideContext(
    OpenAiServer.serve({ ...address, model: name }),
    yield* Layer.build(layer)
  )
  return { url, name }
})

export const serve = Command.make(
  "serve",
  parameters,
  Effect.fnUntraced(function* (flags) {
    const { host, key, module, port } = flags
    const address = { host, port, apiKey: key === undefined ? undefined : yield* secretVariable(key) }
    const { name, url } = Option.isSome(module)
      ? yield* serveModule(module.value, flags, address)
      : yield* serveModel(flags, address)
    yield* print(url)
    yield* Effect.logInfo(`Serving ${name}. Press Ctrl-C to stop.`)
    return yield* Effect.never
  }, Effect.scoped)
).pipe(Command.withDescription("Serve a model with OpenAI's API, or an environment over ORS, and print the URL"))
