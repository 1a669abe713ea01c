import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { seeded } from "../../../test/support/random.ts"
import { sampleTurn } from "../../core/src/sampleTurn.ts"
import { bare, chatMl, chatWith, end, functions, spell, tagged, tools } from "./fixtures.ts"

const call = '{"name": "look", "arguments": {"at": "é"}}'
const pieces = [
  "<think>",
  "</think>",
  "<tool_call>",
  "</tool_call>",
  "<tool",
  "<",
  "{",
  "\n",
  " ",
  "\n\n",
  "é",
  "😀",
  "STOP",
  "ST",
  "Hi.",
  call,
  call.replace("arguments", "parameters"),
  `<tool_call>${call}</tool_call>`,
  "<tool_call>\n<function=look>\n</function>\n</tool_call>"
]

it.effect.each(Object.entries({ tagged, bare, functions, chatMl }))(
  "%s: a turn's pieces add up to the turn",
  ([, template]) =>
    Effect.gen(function* () {
      const [chat, random] = [yield* chatWith(template), seeded(1)]
      let [withCalls, inPieces] = [0, 0]
      for (let round = 0; round < 1500; round++) {
        const written = Array.from({ length: random.int(0, 6) }, () => random.pick(pieces)).join("")
        const tokens = [...spell(written), end]
        const sequence = {
          append: () => Effect.void,
          sample: () => Effect.succeed({ tokens, logprobs: tokens.map(() => -1), stopped: true })
        }
        const options = {
          maxTokens: 999,
          temperature: 1,
          tools: random.pick([tools, tools, []]),
          stop: random.pick([[], ["STOP"]])
        }
        const deltas = []
        const turn = yield* sampleTurn(chat, sequence, { ...options, onDelta: (delta) => deltas.push(delta) })
        const joined = (part: string) => deltas.map((delta) => delta[part]).join("")
        expect([written, joined("reasoning"), joined("text")]).toEqual([written, turn.reasoning, turn.text])
        expect(yield* sampleTurn(chat, sequence, options)).toEqual(turn)
        withCalls += Number(turn.calls.length > 0)
        inPieces += Number(deltas.filter(({ text }) => text).length > 2)
      }
      expect(Math.min(withCalls, inPieces)).toBeGreaterThan(20)
    })
)
