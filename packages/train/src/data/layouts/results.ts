/** Templates write no ids, so a model knows which call a result answers by its place alone. */
import type { Call } from "./tools.ts"
import type { Turn } from "./turns.ts"

const inOrderOf = (calls: ReadonlyArray<Call>, results: ReadonlyArray<Turn>): ReadonlyArray<Turn> => {
  const hasIds = calls.length === 0 || calls.some(({ id }) => id !== undefined)
  const answers: Array<Turn | undefined> = calls.map(() => undefined)
  for (const result of results) {
    const { callId, field, name } = result
    const byId = hasIds && callId !== undefined
    const at = calls.findIndex(
      (call, place) => !answers[place] && (byId ? call.id === callId : call.name === (name ?? call.name))
    )
    const call = calls[at]
    if (call === undefined) {
      if (calls.length === 0 && !byId) continue
      field.warn("answers no open call of the turn before it, so the results keep their order")
      return results
    }
    if (name !== undefined && name !== call.name) field.get("name").warn("is not the name in its call")
    const isNamed = byId || field.peek("from") !== null
    answers[at] = isNamed ? { ...result, name: name ?? call.name } : result
  }
  const ordered = answers.filter((answer) => answer !== undefined)
  if (answers.slice(0, ordered.length).includes(undefined))
    ordered.at(-1)!.field.warn("follows a call without a result, and will be read as that call's")
  return calls.length === 0 ? results : ordered
}

/** Puts each turn's results in the order of its calls, by id or else by name. */
export const orderResults = (turns: ReadonlyArray<Turn>): ReadonlyArray<Turn> =>
  turns.flatMap((turn, at) => {
    if (turn.role !== "tool") return [turn]
    if (turns[at - 1]?.role === "tool") return []
    let end = at
    while (turns[end]?.role === "tool") end++
    return inOrderOf(turns[at - 1]?.calls ?? [], turns.slice(at, end))
  })
