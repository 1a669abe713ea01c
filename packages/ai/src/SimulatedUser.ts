/** A user who is played by a model, for a definition's `onReply`. */
import { Agent, type AgentError } from "@effect-grpo/core"
import { Context, Effect, Layer, type Scope } from "effect"
import { openConversation } from "./ask.ts"

/** Whom the model plays. */
export interface Options {
  /** Who the user is, and what they want and know. The model in training never sees it. */
  readonly scenario: string
  /** The most times that the user answers. Default: 8. */
  readonly maxTurns?: number | undefined
  /** For a provider that honours seeds. Default: 0. */
  readonly seed?: number | undefined
}

/** One episode's user. */
export interface User {
  /** What the user says to a reply, or undefined once they have nothing more to say. */
  readonly answer: (reply: string) => Effect.Effect<string | undefined, AgentError>
}

const endMarker = "[END]"

const instructions = (scenario: string): string =>
  "You play a person who is talking to an assistant. Write only what that person says next, in a sentence or two. Give " +
  "a fact only when you are asked for it, and invent none. When you have what you came for, or it is clear that you " +
  `will not get it, write ${endMarker} and nothing else.\n\nThe person:\n${scenario}`

/**
 * For a definition's `setup`. `model` is `LanguageModelAgent.layer()` over any `LanguageModel`, or `OpenAiAgent.layer`.
 * It sees the conversation with the roles reversed, and neither calls nor their results.
 */
export const start = Effect.fnUntraced(function* <E, R>(
  model: Layer.Layer<Agent, E, R>,
  { maxTurns = 8, scenario, seed = 0 }: Options
): Effect.fn.Return<User, E | AgentError, R | Scope.Scope> {
  const agent = Context.get(yield* Layer.build(Layer.fresh(model)), Agent)
  const ask = yield* openConversation(agent, { seed, step: 0, group: 0, episode: 0 }, 16_384)
  let turns = 0
  return {
    answer: Effect.fnUntraced(function* (reply) {
      if (turns++ >= maxTurns) return undefined
      const opening = turns === 1 ? [{ role: "system", content: instructions(scenario) } as const] : []
      // Some providers refuse an empty message.
      const said = yield* ask([...opening, { role: "user", content: reply.trim() || "…" }])
      return said.includes(endMarker) || said.trim() === "" ? undefined : said.trim()
    })
  }
})
