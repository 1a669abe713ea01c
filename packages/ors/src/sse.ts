/**
 * How ORS frames a reply as server-sent events: `task_id`, any number of `chunk`s, then `end`, whose data completes
 * the text. `error` ends it instead when the tool raised.
 */
import { unicodeEscape } from "@effect-grpo/core/internal"
import { Effect, Stream } from "effect"
import { Sse } from "effect/encoding"

export interface Reply {
  readonly taskId: string | undefined
  /** `cut`: the stream stopped before either last event. */
  readonly ending: "end" | "error" | "cut"
  /** The whole text after `end`, the message after `error`. */
  readonly data: string
}

/** `heard` is called after each piece of the stream, with the id if it has come. */
export const readReply = Effect.fnUntraced(function* <E>(
  body: Stream.Stream<Uint8Array, E>,
  heard?: (taskId: string | undefined) => void
): Effect.fn.Return<Reply, E> {
  const chunks: Array<string> = []
  let taskId: string | undefined
  let reply: Reply | undefined
  const parser = Sse.makeParser(
    (event) => {
      if (event._tag !== "Event" || reply !== undefined) return
      if (event.event === "task_id") taskId = event.data
      else if (event.event === "chunk") chunks.push(event.data)
      else if (event.event === "end") reply = { taskId, ending: "end", data: chunks.join("") + event.data }
      else if (event.event === "error") reply = { taskId, ending: "error", data: event.data }
    },
    // A server need not cut a long result into chunks. The caller bounds the whole stream.
    { dispatchEmptyNamedEvents: true, maxEventSize: Infinity }
  )
  yield* Stream.runForEachWhile(Stream.decodeText(body), (text) =>
    Effect.sync(() => {
      parser.feed(text)
      heard?.(taskId)
      return reply === undefined
    })
  )
  return reply ?? { taskId, ending: "cut", data: "" }
})

/** `data` is one line. */
export const event = (name: "task_id" | "chunk" | "end" | "error", data: string): string =>
  `event: ${name}\r\ndata: ${data}\r\n\r\n`

export const heartbeat = ": ping\r\n\r\n"

/** Up to 4,096 code points, so that no surrogate pair is split. */
const piece = /.{1,4096}/gsu

/**
 * The official clients strip whitespace from the start of a chunk. In compact JSON, whitespace occurs only inside
 * strings, where an escape means the same.
 */
const protectStart = (chunk: string): string => chunk.replace(/^[\s\u0085]/, unicodeEscape)

/** The events that carry a compact JSON text. */
export const resultEvents = (json: string): ReadonlyArray<string> =>
  (json.match(piece) ?? [""]).map((chunk, at, all) =>
    event(at === all.length - 1 ? "end" : "chunk", protectStart(chunk))
  )
