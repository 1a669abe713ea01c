/** The model's flags to Layers. */
import { ChatTemplate } from "@effect-grpo/chat"
import { Dawn } from "@effect-grpo/compute"
import {
  type Chat,
  type ChatError,
  type Learner,
  type ModelFiles,
  type ModelFilesError,
  type Policy
} from "@effect-grpo/core"
import { Hub } from "@effect-grpo/hub"
import { Model } from "@effect-grpo/model"
import { Effect, Layer, Logger } from "effect"
import type { source as sourceFlags, Values } from "./flags.ts"

export type Source = Values<typeof sourceFlags>

/** The model's options, and the device that it is loaded on. */
export interface LoadOptions extends Model.Options, Pick<Dawn.Options, "device"> {}

const inputs = ({ model, revision }: Source, device: LoadOptions["device"]) =>
  Layer.merge(Hub.layer(model, { revision }), Dawn.layerWith({ device }))

export const modelLayer = (
  source: Source,
  { device, ...options }: LoadOptions
): Layer.Layer<Policy | Learner, Model.LoadError> => Layer.provide(Model.layer(options), inputs(source, device))

/** It is quiet, since loading the model says the same. */
export const checkMemory = (
  source: Source,
  { device, ...options }: LoadOptions
): Effect.Effect<Model.MemoryPlan, Model.LoadError> =>
  Effect.provide(Model.plan(options), Layer.provideMerge(inputs(source, device), Logger.layer([])))

export type ChatOptions = ChatTemplate.Options | "plainText"

export const chatLayer = (chat: ChatOptions): Layer.Layer<Chat, ChatError | ModelFilesError, ModelFiles> =>
  chat === "plainText" ? ChatTemplate.layerPlainText : ChatTemplate.layer(chat)

export const chatModelLayer = (
  source: Source,
  { device, ...options }: LoadOptions,
  chat: ChatOptions
): Layer.Layer<Policy | Learner | Chat, Model.LoadError | ChatError> =>
  Layer.provide(Layer.merge(Model.layer(options), chatLayer(chat)), inputs(source, device))
