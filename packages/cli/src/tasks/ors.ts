/** An ORS server's flags to Layers. */
import { Container } from "@effect-grpo/container"
import { type ContainerError, type Environment, type EnvironmentError, HeldOut, InputError } from "@effect-grpo/core"
import { type Discovery, Endpoint, OpenReward, type Secret } from "@effect-grpo/ors"
import { Config, Effect, Layer, type Redacted } from "effect"
import type { Values } from "../flags.ts"
import type { server } from "../serverFlags.ts"

export type ServerFlags = Values<Omit<typeof server, "container">> & {
  readonly container: Values<typeof server.container>
}

export const secretVariable = (name: string): Effect.Effect<Redacted.Redacted, InputError> =>
  Effect.mapError(
    Config.Redacted(name),
    () =>
      new InputError({
        // What is not spelt like a variable's name may be the secret itself.
        message: `The variable ${/^[A-Z_][A-Z\d_]*$/.test(name) ? name : "that the flag names"} is not set.`,
        remedy: "Export it, and give the flag its name, not its value."
      })
  )

const namedSecret = Effect.fnUntraced(function* (
  flag: string
): Effect.fn.Return<readonly [string, Secret], InputError> {
  const [name = "", domains] = flag.split(":")
  const value = yield* secretVariable(name)
  return [name, domains ? { value, allowedDomains: domains.split(",") } : value]
})

const plainVariable = (flag: string): Effect.Effect<readonly [string, string], InputError> => {
  const at = flag.indexOf("=")
  const remedy = "Write it as NAME=VALUE, or use --container-secret NAME."
  return at < 0
    ? Effect.fail(new InputError({ message: "A --container-env has no value.", remedy }))
    : Effect.succeed([flag.slice(0, at), flag.slice(at + 1)])
}

/** Refuses flags that name no server, or two. */
export const checkServer = Effect.fnUntraced(function* ({
  container,
  urls
}: ServerFlags): Effect.fn.Return<void, InputError> {
  const { image } = container
  if (urls.length > 0 === (image !== undefined)) {
    const message = image === undefined ? "No environment was given." : "Both --env and --image were given."
    return yield* new InputError({
      message,
      remedy: "Give one of --env URL, --env MODULE, --image IMAGE and --tasks FILE."
    })
  }
  if (image === undefined && Object.values(container).some((value) => value !== undefined)) {
    return yield* new InputError({
      message: "A container's flag was given with --env.",
      remedy: "Leave it out, or use --image."
    })
  }
})

const endpointLayer = Effect.fnUntraced(function* (
  flags: ServerFlags
): Effect.fn.Return<Layer.Layer<Endpoint, ContainerError | InputError>, InputError> {
  yield* checkServer(flags)
  const { container, urls } = flags
  const { image, secretVariables = [], variables = [] } = container
  const secrets = Object.fromEntries(yield* Effect.forEach(flags.secrets, namedSecret))
  if (image === undefined) return Endpoint.layer(urls, { secrets })
  return Container.layerEndpoint({
    ...container,
    image,
    secrets,
    variables: Object.fromEntries(yield* Effect.forEach(variables, plainVariable)),
    secretVariables: yield* Effect.all(Object.fromEntries(secretVariables.map((name) => [name, secretVariable(name)])))
  })
}, Layer.unwrap)

/** With `evalSplit`, it also provides that whole split as `HeldOut`, from the same server. */
export const orsLayer = (
  flags: ServerFlags,
  given: OpenReward.Options,
  evalSplit?: string
): Layer.Layer<Environment | Discovery, ContainerError | EnvironmentError | InputError> => {
  const options = { ...given, deadlines: { call: flags.toolTimeout, setup: flags.setupTimeout } }
  const whole = { ...options, split: evalSplit, numTasks: undefined, indices: undefined }
  const heldOut = evalSplit === undefined ? Layer.empty : HeldOut.layer(OpenReward.layer(whole))
  return Layer.provide(Layer.merge(OpenReward.layer(options), heldOut), endpointLayer(flags))
}
