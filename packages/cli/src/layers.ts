/** Flags to Layers. */
import { ChatTemplate } from "@effect-grpo/chat"
import { Dawn } from "@effect-grpo/compute"
import {
  type Chat,
  type ChatError,
  type Environment,
  type EnvironmentError,
  InputError,
  type Learner,
  type Policy
} from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { type Discovery, Endpoint, OpenReward, type Secret } from "@effect-grpo/ors"
import { Config, Effect, Layer, type Redacted } from "effect"
import type * as flags from "./flags.ts"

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

export const environmentLayer = (
  { secrets: flagged, urls }: flags.Values<typeof flags.server>,
  options: OpenReward.Options
): Layer.Layer<Environment | Discovery, EnvironmentError | InputError> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const secrets = Object.fromEntries(yield* Effect.forEach(flagged, namedSecret))
      return OpenReward.layer(options).pipe(Layer.provide(Endpoint.layer(urls, { secrets })))
    })
  )

export const modelLayer = (id: string, options: Model.Options): Layer.Layer<Policy | Learner, Model.LoadError> =>
  Model.layer(options).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))

export const chatModelLayer = (
  id: string,
  options: Model.Options
): Layer.Layer<Policy | Learner | Chat, Model.LoadError | ChatError> =>
  Layer.merge(Model.layer(options), ChatTemplate.layer()).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))
