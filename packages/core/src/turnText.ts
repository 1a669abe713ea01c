/** A turn's text as a client sees it: the reasoning apart from the answer, and while it grows, only what will stay. */

export interface TurnText {
  readonly reasoning: string
  readonly text: string
}

/** What opens and closes reasoning: for most models, and for Gemma 4. */
const reasoningMarkers = [
  ["<think>", "</think>"],
  ["<|channel>thought", "<channel|>"]
] as const

export const anyReasoningMarker = new RegExp(
  reasoningMarkers
    .flat()
    .map((marker) => RegExp.escape(marker))
    .join("|"),
  "g"
)

/** Up to the first end of reasoning, with the white space after it. */
export const throughReasoning = new RegExp(
  `^.*?(?:${reasoningMarkers.map(([, close]) => RegExp.escape(close)).join("|")})\\s*`,
  "s"
)

export const startsReasoning = (text: string): boolean =>
  reasoningMarkers.some(([open]) => text.trimStart().startsWith(open))

/** Without an end that may grow into one of `markers`. */
export const withoutPartial = (text: string, markers: ReadonlyArray<string>): string => {
  const longest = Math.max(0, ...markers.map(({ length }) => length))
  for (let at = Math.max(0, text.length - longest); at < text.length; at++) {
    if (markers.some((marker) => marker.startsWith(text.slice(at)))) return text.slice(0, at)
  }
  return text
}

export const beforeFirst = (text: string, markers: ReadonlyArray<string>): string =>
  text.slice(0, Math.min(text.length, ...markers.map((marker) => text.indexOf(marker)).filter((at) => at >= 0)))

/** `isOpen`: the prompt has opened the reasoning. */
export const splitReasoning = (content: string, isOpen: boolean, isWhole: boolean): TurnText => {
  const start = content.trimStart()
  if (!isWhole && reasoningMarkers.some(([open]) => open.startsWith(start))) return { reasoning: "", text: "" }
  const [open, close] = reasoningMarkers.find(([open]) => start.startsWith(open)) ?? reasoningMarkers[0]
  if (!isOpen && !start.startsWith(open)) return { reasoning: "", text: content }
  const inside = start.startsWith(open) ? start.slice(open.length) : start
  const end = inside.indexOf(close)
  return end < 0
    ? { reasoning: (isWhole ? inside : withoutPartial(inside, [close])).trim(), text: "" }
    : { reasoning: inside.slice(0, end).trim(), text: inside.slice(end + close.length).trimStart() }
}

/**
 * Gives the text that each token adds. Tokens are decoded after the piece before them, since a tokenizer may drop a
 * space at the start. A character that takes several tokens comes with the last.
 */
export const incrementally = (decode: (tokens: ReadonlyArray<number>) => string): ((token: number) => string) => {
  let before: ReadonlyArray<number> = []
  let pending: Array<number> = []
  return (token) => {
    pending.push(token)
    const added = decode([...before, ...pending]).slice(decode(before).length)
    if (added === "" || added.endsWith("\uFFFD")) return ""
    ;[before, pending] = [pending, []]
    return added
  }
}
