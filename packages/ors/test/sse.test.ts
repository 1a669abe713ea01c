import { expect, it } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { type Random, seeded } from "../../../test/support/random.ts"
import { event, heartbeat, readReply, resultEvents } from "../src/sse.ts"

const awkward = [" ", " ", "\u2028", "\u0085", "\u00a0", "\ufeff", "😀", "\ud83d", "é", "\n", "\r", "\\", '"', ":", "a"]
const randomText = (random: Random) =>
  Array.from({ length: random.int(0, 12_000) }, () => random.pick(awkward)).join("")

const inRandomPieces = (random: Random, wire: string) => {
  const bytes = new TextEncoder().encode(wire)
  const pieces: Array<Uint8Array> = []
  for (let at = 0; at < bytes.length;) pieces.push(bytes.subarray(at, (at += random.pick([1, 2, 3, 500, 5000]))))
  return Stream.fromIterable(pieces)
}

it.effect("reads chunks cut anywhere, from bytes split anywhere", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    for (let round = 0; round < 40; round++) {
      const data = JSON.stringify(randomText(random))
      const chunks = data.match(new RegExp(`.{1,${random.int(50, 4096)}}`, "gsu"))!
      const wire = [
        event("task_id", "id"),
        heartbeat,
        ...chunks.map((chunk) => event("chunk", chunk)),
        event("end", "")
      ]
      const body = inRandomPieces(random, wire.join("").replaceAll("\r\n", random.pick(["\r\n", "\n", "\r"])))
      expect(yield* readReply(body)).toEqual({ taskId: "id", ending: "end", data })
    }
  })
)

it.effect("writes chunks that are well formed and survive a client that strips their start", () =>
  Effect.gen(function* () {
    const random = seeded(2)
    for (let round = 0; round < 40; round++) {
      const text = randomText(random)
      const events = resultEvents(JSON.stringify(text))
      expect(events.every((one) => one.isWellFormed())).toBe(true)
      const stripped = events.map((one) => one.replace(/data:[\s\u0085]+/, "data:"))
      expect(JSON.parse((yield* readReply(inRandomPieces(random, stripped.join("")))).data)).toBe(text)
    }
  })
)

it.effect.each([
  ["event: error\r\ndata: one\r\ndata: two\r\n\r\n", "error", "one\ntwo"],
  ["event: error\r\n\r\n", "error", ""],
  ["event: chunk\r\ndata: {\r\n\r\nevent: end\r\ndata: }", "cut", ""]
] as const)("reads %j as %s", ([wire, ending, data]) =>
  Effect.map(readReply(inRandomPieces(seeded(3), wire)), (reply) => expect(reply).toMatchObject({ ending, data }))
)
