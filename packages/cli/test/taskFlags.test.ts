import { NodeServices } from "@effect/platform-node"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { writeFileSync } from "node:fs"
import { newPath } from "../../../test/support/cli.ts"
import { resolvePlayed } from "../src/tasks/mix.ts"
import { isModule } from "../src/tasks/modules.ts"

it.effect.each([
  ["{ tasks: a }", "The tasks have no reward."],
  ["{ tasks: a, reward: numbr }", "There is no reward called numbr."],
  ["{ tasks: a, reward: exact, env: http://a }", "--env has no use with --tasks."],
  ["{ tasks: a, reward: exact, eval_split: test }", "--eval-split has no use with --tasks."],
  ["{ tasks: a, reward: r.ts, answer_field: b }", "--answer-field has no use without"],
  ["{ tasks: a, judge: m }", "The judge has no server."],
  ["{ tasks: a, judge: env }", "Only an ORS server can be the judge"],
  ["{ env: http://a, judge_rubric: r }", "--judge-rubric has no use without --judge."],
  ["{ env: http://a, mcp: m }", "--mcp has no use without --tasks."],
  ["{ env: [./a.ts, ./b.ts] }", "A module must be the only --env."],
  ["{ env: ./a.ts, secret: KEY }", "--secret has no use with a module"],
  ["{ env: ./a.ts, wieght: 2 }", "did you mean weight?"],
  ["{ env: ./a.ts, tool_timeout: -1 }", "a number of seconds above 0"],
  ["a.ts", "is not a mapping of flags"]
])("%s is refused", ([member, problem]) => {
  const path = newPath("mix.yaml")
  writeFileSync(path, `one: ${member}`)
  return Effect.map(Effect.flip(resolvePlayed({}, path)), ({ message }) => {
    expect(message).toContain(`${path}, one`)
    expect(message).toContain(problem)
  }).pipe(Effect.provide(NodeServices.layer))
})

it("a module is told from a server", () => {
  const names = ["./gym.ts", "gym.mjs", "envs/gym.ts", "/a/b.js", "owner/three.js", "owner/name", "http://a/b.ts"]
  expect(names.filter(isModule)).toEqual(names.slice(0, 4))
})
