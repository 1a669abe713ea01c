import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Json } from "effect-grpo"
import { toOnReply } from "../src/replyFlags.ts"

const unset = { action: undefined, message: undefined, limit: undefined, tool: undefined, arguments: undefined }

it.effect.each<[object, string]>([
  [{}, "null"],
  [{ action: "end" }, '{"action":"end"}'],
  [{ action: "nudge" }, '{"action":"nudge"}'],
  [{ message: "Go on.", limit: 1 }, '{"action":"nudge","message":"Go on.","limit":1}'],
  [{ tool: "done" }, '{"action":"call","tool":"done","arguments":{}}'],
  [{ action: "call", tool: "done", arguments: '{"x": 1.0}' }, '{"action":"call","tool":"done","arguments":{"x":1.0}}']
])("the flags %j make the setting", ([flags, setting]) =>
  Effect.gen(function* () {
    expect(Json.stringify(yield* toOnReply({ ...unset, ...flags }))).toBe(setting)
  })
)

it.effect.each<[object, string]>([
  [{ action: "call" }, "none is named"],
  [{ action: "end", tool: "done" }, "--on-reply-tool is for --on-reply call, not end"],
  [{ limit: 1, tool: "done" }, "--on-reply-tool is for --on-reply call, not nudge"],
  [{ tool: "done", arguments: "[]" }, "not a JSON object"],
  [{ tool: "done", arguments: "{" }, "not a JSON object"]
])("the flags %j are refused", ([flags, words]) =>
  Effect.gen(function* () {
    expect((yield* Effect.flip(toOnReply({ ...unset, ...flags }))).message).toContain(words)
  })
)
