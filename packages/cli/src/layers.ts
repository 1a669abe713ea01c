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
import { type Discovery, Endpoint, OpenReward } from "@effect-grpo/ors"
import { Config, Effect, Layer, type Redacted } from "effect"
import type * as flags from "./flags.ts"

const secret = (name: string): Effect.Effect<Redacted.Redacted, InputError> =>
  Effect.mapError(
    Config.Redacted(name),
    () =>
      new InputError({
        // What is not spelt like a variable's name may be the secret itself.
        message: `The variable ${/^[A-Z_][A-Z\d_]*$/.test(name) ? name : "that --secret names"} is not set.`,
        remedy: "Export it, and give --secret its name, not its value."
      })
  )

export const environmentLayer = (
  { secrets: names, url }: flags.Values<typeof flags.server>,
  options: OpenReward.Options
): Layer.Layer<Environment | Discovery, EnvironmentError | InputError> =>
  Layer.unwrap(
    Effect.gen(function* () {
      const apiKey = yield* Effect.orElseSucceed(secret("OPENREWARD_API_KEY"), () => undefined)
      const secrets = yield* Effect.all(Object.fromEntries(names.map((name) => [name, secret(name)])))
      return OpenReward.layer(options).pipe(Layer.provide(Endpoint.layerUrl(url, { apiKey, secrets })))
    })
  )

export const modelLayer = (id: string, options: Model.Options): Layer.Layer<Policy | Learner, Model.LoadError> =>
  Model.layer(options).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))

export const chatModelLayer = (
  id: string,
  options: Model.Options
): Layer.Layer<Policy | Learner | Chat, Model.LoadError | ChatError> =>
  Layer.merge(Model.layer(options), ChatTemplate.layer()).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))
