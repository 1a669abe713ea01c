/** An episode's exchanges as its trajectory: a sequence for each exchange that no other extends. */
import type { SequenceRecord, Task, Trajectory } from "@effect-grpo/core"
import { assistantMessage, errorResult } from "@effect-grpo/core/internal"
import { Struct } from "effect"
import { type Exchange, type History, pathTo, tokensOf } from "./History.ts"

/** Turns before `firstOwn` are trained in another sequence, so here they are part of the prompt. */
const sequenceOf = (path: ReadonlyArray<Exchange>, firstOwn: number): SequenceRecord => {
  const messages = path.map(({ messages: given, turn }) => [
    ...given,
    assistantMessage({ ...turn, calls: turn.shown.map((call) => Struct.omit(call, ["id"])) })
  ])
  const promptMessages = messages.slice(0, firstOwn + 1).flat().length - 1
  const perToken = (value: (logprob: number) => number): ReadonlyArray<number> =>
    path.flatMap(({ given, turn }, at) =>
      given.map(() => 0).concat(turn.logprobs.map((logprob) => (at < firstOwn ? 0 : value(logprob))))
    )
  return {
    messages: messages.flat(),
    ...(promptMessages !== 1 && { promptMessages }),
    tools: path[0]?.tools ?? [],
    tokens: tokensOf(path.at(-1)),
    mask: perToken(() => 1),
    logprobs: perToken((logprob) => logprob)
  }
}

const noSequence: SequenceRecord = { messages: [], tools: [], tokens: [], mask: [], logprobs: [] }

/** A result that no later request shows is empty. */
const callsOf = ({ turn }: Exchange, results: History["results"]): Trajectory["calls"] => [
  ...turn.shown.map(({ id, name }) => ({
    name,
    text: results.get(id) ?? "",
    reward: null,
    finished: false,
    isError: false
  })),
  ...turn.calls.flatMap((call) => ("problem" in call ? { name: call.name, ...errorResult(call.problem) } : []))
]

export const playedOf = (task: Task, history: History): Omit<Trajectory, "ending" | "outcome"> => {
  const exchanges = history.exchanges.toSorted((a, b) => a.number - b.number)
  const parents = new Set(exchanges.map(({ parent }) => parent))
  const leaves = exchanges.filter((exchange) => !parents.has(exchange))

  // A turn that several sequences share is trained in one. Which, must not depend on the order of the requests.
  const trained = new Set<Exchange>()
  const sequences = new Map<Exchange, SequenceRecord>()
  for (const leaf of leaves.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = pathTo(leaf)
    sequences.set(
      leaf,
      sequenceOf(
        path,
        path.findIndex((exchange) => !trained.has(exchange))
      )
    )
    for (const exchange of path) trained.add(exchange)
  }

  const earlierSequences = leaves.map((leaf) => sequences.get(leaf)!)
  return {
    task,
    ...(earlierSequences.pop() ?? noSequence),
    ...(earlierSequences.length > 0 && { earlierSequences }),
    calls: exchanges.flatMap((exchange) => callsOf(exchange, history.results)),
    automaticCalls: [],
    clipped: leaves.at(-1)?.turn.stopped === false
  }
}
