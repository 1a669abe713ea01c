/** The flags of an agent that has its own loop, and the `Agent` that they choose. */
import type { Agent, Chat, InputError, PlaySettings, Policy } from "@effect-grpo/core"
import { aboutSetting, limitSettings } from "@effect-grpo/core/internal"
import { OwnAgent } from "@effect-grpo/serve"
import { ChatAgent } from "@effect-grpo/train"
import { Effect, type Layer } from "effect"
import { refuseStray } from "./check.ts"
import { hasAgent } from "./flags.ts"
import type { Played } from "./layer.ts"
import { loadAgent } from "./modules.ts"

export type AgentLayer = Layer.Layer<Agent, InputError, Chat | Policy>

/** Defaults pass, since a resumed run is given every setting. */
export const refuseLoopSettings = (played: Played, settings: PlaySettings): Effect.Effect<void, InputError> => {
  if ("mix" in played || !hasAgent(played)) return Effect.void
  const { maxToolCallingIterations, maxToolResultLength: length, onReply, outcome, system } = settings
  const given = {
    system: system ?? undefined,
    outcome: outcome ?? undefined,
    "on-reply": onReply.action === "end" ? undefined : onReply,
    "max-tool-calling-iterations": maxToolCallingIterations ?? undefined,
    "max-tool-result-length": length === aboutSetting(limitSettings.maxToolResultLength).default ? undefined : length
  }
  return refuseStray(given, "with an agent that has its own loop", "Do that in the agent.")
}

/** The module is loaded at once, so that a wrong one fails before the model is fetched. */
export const agentLayerOf = Effect.fnUntraced(function* (
  played: Played,
  model: string
): Effect.fn.Return<AgentLayer, InputError> {
  const { command, cwd, module, timeout } = ("mix" in played ? undefined : played.agent) ?? {}
  if (command !== undefined) return OwnAgent.layerCommand(command, { cwd, model, timeout })
  return module === undefined ? ChatAgent.layer : OwnAgent.layer(yield* loadAgent(module), { model, timeout })
})
