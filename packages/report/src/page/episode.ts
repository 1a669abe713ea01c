import type { EpisodeView, MessageView, SequenceView } from "../contents.ts"
import type { Dom } from "./dom.ts"

export const episodeColumn = ({ count, figure, h, signed }: Dom, episode: EpisodeView, number: number): HTMLElement => {
  const { advantage, ending, error, outcome, reward, rewards, untrained } = episode
  const kind = untrained ? "sampled" : "trained"
  const sequences = [...(episode.earlierSequences ?? []), episode]

  const sequenceParts = ({ messages, promptMessages = 0, stretches }: SequenceView, place: number) => {
    // The model's turns are the sampled stretches, in the same order.
    const turns = stretches.filter(({ logprob }) => logprob !== undefined)
    const all = stretches.reduce((total, { tokens }) => total + tokens, 0)
    const sampled = turns.reduce((total, { tokens }) => total + tokens, 0)

    const strip = stretches.map(({ logprob, tokens }) => {
      const part = h(logprob === undefined ? "i" : `i.${kind}`)
      part.style.flexGrow = String(tokens)
      return Object.assign(part, { title: `${count(tokens, "token")} ${logprob === undefined ? "of context" : kind}` })
    })

    const message = ({ calls = [], name, reasoning, role, text }: MessageView, at: number): HTMLElement => {
      const turn = role === "assistant" && at >= promptMessages ? turns.shift() : undefined
      const label = [role, name, turn && `${count(turn.tokens, "token")} ${kind}`]
      return h(
        turn ? `div.message.${kind}` : "div.message",
        Object.assign(h("div.role", label.filter(Boolean).join(" · ")), {
          title: turn ? `Mean log-probability ${figure(turn.logprob)}` : ""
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
      ...messages.map(message)
    ]
  }

  const parts = Object.entries(rewards).map(([name, value]) => `${name} ${figure(value)}`)
  const score = (title: string, value: string, tone = ""): HTMLElement =>
    h("div", h("div.role", title), h(`b${tone}`, value))
  return h(
    "article.card.episode",
    h("div.title", h("b", `Episode ${number}`), h(ending === "failed" ? "span.ending.bad" : "span.ending", ending)),
    h(
      "div.scores",
      score("outcome", figure(outcome)),
      score("reward", figure(reward)),
      score("advantage", signed(advantage), advantage > 0 ? ".good" : advantage < 0 ? ".bad" : "")
    ),
    parts.length > 1 && h("p.muted", parts.join(", ")),
    error && h("p.bad", error),
    ...sequences.flatMap(sequenceParts)
  )
}
