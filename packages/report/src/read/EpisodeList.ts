/** A few numbers about every episode, with its errors and why it did not pass. */
import type { Listed } from "../contents.ts"
import { type Row, whenOf } from "./episode.ts"
import { shorten, withoutNumbers } from "./text.ts"

const mostEpisodes = 200_000
const mostTexts = 20_000
/** Of each of the first causes, so many episodes are examples. */
const [examples, causesWithExamples] = [3, 30]

const byEnding: Readonly<Record<string, string>> = {
  token_limit: "It ran out of tokens",
  turn_limit: "It ran out of turns",
  replied: "It replied, with too low an outcome",
  finished: "It finished, with too low an outcome"
}

const rounded = (value: number): number => Number(value.toPrecision(6))

export class EpisodeList {
  readonly #listed = new Map<string, Listed>()
  readonly #texts = new Map<string, number>()
  readonly #causes = new Map<number, number>()

  /** Says whether it is an example of its cause. An evaluation's episode that was played again takes the first one's place. */
  add(row: Row, passThreshold: number): boolean {
    const { advantage, calls = [], ending, episode, error, group, outcome, reward } = row
    const errors = [
      ...calls.flatMap((call) => (call.error === undefined ? [] : `${call.name}: ${call.error}`)),
      ...(error ? [error] : [])
    ]
    const hasPassed = outcome !== null && outcome >= passThreshold
    const why = errors.length > 0 ? withoutNumbers(errors.at(-1)!) : (byEnding[ending] ?? ending)
    const cause = hasPassed ? -1 : this.#placeOf(why)
    const sampled = [row, ...(row.earlier_sequences ?? [])].reduce(
      (sum, { mask }) => mask.reduce((a, b) => a + b, sum),
      0
    )
    this.#listed.set(JSON.stringify([whenOf(row), group, episode]), [
      whenOf(row),
      group,
      episode,
      row.task_index,
      this.#placeOf(ending),
      outcome && rounded(outcome),
      reward && rounded(reward),
      rounded(advantage),
      sampled,
      cause,
      ...new Set(errors.map((text) => this.#placeOf(text)))
    ])
    if (this.#listed.size > 2 * mostEpisodes)
      for (const key of [...this.#listed.keys()].slice(0, -mostEpisodes)) this.#listed.delete(key)

    if (hasPassed || (!this.#causes.has(cause) && this.#causes.size >= causesWithExamples)) return false
    this.#causes.set(cause, (this.#causes.get(cause) ?? 0) + 1)
    return this.#causes.get(cause)! <= examples
  }

  get listed(): ReadonlyArray<Listed> {
    return [...this.#listed.values()].slice(-mostEpisodes)
  }

  get texts(): ReadonlyArray<string> {
    return [...this.#texts.keys()]
  }

  #placeOf(whole: string): number {
    const short = shorten(whole)
    const text =
      this.#texts.has(short) || this.#texts.size < mostTexts || short.length < 40
        ? short
        : "An error whose text is only in the run's log"
    if (!this.#texts.has(text)) this.#texts.set(text, this.#texts.size)
    return this.#texts.get(text)!
  }
}
