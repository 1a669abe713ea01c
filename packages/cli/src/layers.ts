/** The model's flags to Layers. */
import { ChatTemplate } from "@effect-grpo/chat"
import { Dawn } from "@effect-grpo/compute"
import type { Chat, ChatError, Learner, Policy } from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Effect, Layer, Logger } from "effect"

export const modelLayer = (id: string, options: Model.Options): Layer.Layer<Policy | Learner, Model.LoadError> =>
  Model.layer(options).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))

/** It is quiet, since loading the model says the same. */
export const checkMemory = (id: string, options: Model.Options): Effect.Effect<unknown, Model.LoadError> =>
  Effect.provide(Model.plan(options), Layer.provideMerge(Layer.merge(Hub.layer(id), Dawn.layer), Logger.layer([])))

export const chatModelLayer = (
  id: string,
  options: Model.Options,
  chat: ChatTemplate.Options
): Layer.Layer<Policy | Learner | Chat, Model.LoadError | ChatError> =>
  Layer.merge(Model.layer(options), ChatTemplate.layer(chat)).pipe(Layer.provide([Hub.layer(id), Dawn.layer]))
