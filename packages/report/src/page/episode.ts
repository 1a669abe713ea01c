import type { EpisodeView, MessageView, SequenceView, Stretch } from "../contents.ts"
import type { Dom } from "./dom.ts"

export const episodeColumn = (
  { count, figure, h, signed }: Dom,
  episode: EpisodeView,
  title: string,
  asTokens: boolean
): HTMLElement => {
  const { advantage, ending, error, outcome, reasons = {}, reward, rewards, untrained } = episode
  const kind = untrained ? "sampled" : "trained"
  const sequences = [...(episode.earlierSequences ?? []), episode]

  const tokensOf = ({ logprobs, pieces }: Stretch): HTMLElement => {
    if (logprobs === undefined) return h("span.context", pieces[0])
    const token = (logprob: number, at: number): HTMLElement => {
      const chance = Math.exp(logprob)
      const element = h(chance < 0.1 ? "span.token.unlikely" : "span.token", pieces[at])
      element.style.setProperty("--surprise", (1 - chance).toFixed(2))
      return Object.assign(element, { title: `Log-probability ${logprob}, or ${figure(100 * chance)}%` })
    }
    return h("span", ...logprobs.map(token))
  }

  const sequenceParts = ({ messages, promptMessages = 0, stretches }: SequenceView, place: number) => {
    // The model's turns are the sampled stretches, in the same order.
    const turns = stretches.filter(({ logprobs }) => logprobs !== undefined)
    const all = stretches.reduce((total, { tokens }) => total + tokens, 0)
    const sampled = turns.reduce((total, { tokens }) => total + tokens, 0)

    const strip = stretches.map(({ logprobs, tokens }) => {
      const part = h(logprobs === undefined ? "i" : `i.${kind}`)
      part.style.flexGrow = String(tokens)
      return Object.assign(part, { title: `${count(tokens, "token")} ${logprobs === undefined ? "of context" : kind}` })
    })

    const message = (
      { calls = [], isError, name, reasoning, reward, role, text }: MessageView,
      at: number
    ): HTMLElement => {
      const turn = role === "assistant" && at >= promptMessages ? turns.shift() : undefined
      const label = [
        role,
        name,
        turn && `${count(turn.tokens, "token")} ${kind}`,
        isError && "error",
        reward !== undefined && `reward ${figure(reward)}`
      ]
      return h(
        turn ? `div.message.${kind}` : isError ? "div.message.error" : "div.message",
        Object.assign(h("div.role", label.filter(Boolean).join(" · ")), {
          title: turn ? `Mean log-probability ${figure(turn.logprobs!.reduce((a, b) => a + b) / turn.tokens)}` : ""
        }),
        reasoning && h("pre.muted", reasoning),
        text && h("pre", text),
        ...calls.map((call) => h("pre.call", call))
      )
    }

    return [
      sequences.length > 1 && h("b", `Sequence ${place + 1} of ${sequences.length}`),
      all > 0 && h("div.strip", ...strip),
      all > 0 &&
        h(
          "p.muted",
          `${sampled} of ${count(all, "token")} ${kind}${untrained ? `; not trained, as ${untrained}` : ""}`
        ),
      ...(asTokens && all > 0 ? [h("pre.tokens", ...stretches.map(tokensOf))] : messages.map(message))
    ]
  }

  const parts = Object.entries(rewards).map(([name, value]) => `${name} ${figure(value)}`)
  const score = (title: string, value: string, tone = ""): HTMLElement =>
    h("div", h("div.role", title), h(`b${tone}`, value))
  return h(
    "article.card.episode",
    h("div.title", h("b", title), h(ending === "failed" ? "span.ending.bad" : "span.ending", ending)),
    h(
      "div.scores",
      score("outcome", figure(outcome)),
      score("reward", figure(reward)),
      score("advantage", signed(advantage), advantage > 0 ? ".good" : advantage < 0 ? ".bad" : "")
    ),
    Object.keys(rewards).some((name) => name !== "outcome") && h("p.rewards", parts.join(", ")),
    ...Object.entries(reasons).map(([name, reason]) => h("p.reason", h("b", `${name}: `), reason)),
    error && h("p.bad", error),
    ...sequences.flatMap(sequenceParts)
  )
}
