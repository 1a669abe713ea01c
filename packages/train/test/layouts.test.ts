/** From a row in a file to what the learner is given, under a template that writes every part. */
import { expect, it } from "@effect/vitest"
import { Effect, Result } from "effect"
import { Chat } from "effect-grpo"
import { MockLearner, MockRunStore } from "effect-grpo/testing"
import { DataFile, Sft } from "effect-grpo/train"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { layouts, otherLayouts } from "../../../test/support/layouts.ts"
import { seeded } from "../../../test/support/random.ts"
import { decode, load, tagged } from "../../chat/test/fixtures.ts"
import { logsOf, temporaryFolder } from "./support.ts"

const template = tagged.replace(
  "{{ m.content }}",
  "{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}{{ suffix or '' }}"
)

/** The result trains one step on the rows of a file. */
const trainer = Effect.gen(function* () {
  const chat = yield* load({ "chat_template.jinja": template, "tokenizer_config.json": '{"eos_token": "<|im_end|>"}' })
  const path = join(yield* temporaryFolder, "data.jsonl")
  return Effect.fnUntraced(
    function* (...rows: Array<object | string>) {
      writeFileSync(path, rows.map((row) => (typeof row === "string" ? row : JSON.stringify(row))).join("\n"))
      const [[step], logs] = yield* logsOf(Sft.run(DataFile.sftRows(path), { maxSteps: 1 }))
      const { mask, tokens } = (yield* MockLearner.History).objectives[0].rows[0]
      const targets = tokens.filter((_, at) => mask[at] === 1)
      const warnings = logs.filter((line) => line.includes(path)).map((line) => line.replaceAll(path, "FILE"))
      return {
        tokens,
        mask,
        loss: step.metrics.loss,
        text: decode(chat, tokens),
        targets: decode(chat, targets),
        warnings
      }
    },
    (effect) =>
      effect.pipe(
        Effect.provide([MockLearner.layer({ logprob: (token) => -token }), MockRunStore.layer()]),
        Effect.provideService(Chat, chat)
      )
  )
})

const train = (...rows: Array<object | string>) => Effect.flatMap(trainer, (run) => run(...rows))
const user = { role: "user", content: "Hi" }
const reply = { role: "assistant", content: "Hello" }

it.effect.each(otherLayouts)("$name trains what the plain form does", ({ plain, row }) =>
  Effect.gen(function* () {
    expect(yield* train(row)).toEqual({ ...(yield* train(plain)), warnings: [] })
  })
)

it.effect("a message of weight 0 is context only", () =>
  Effect.gen(function* () {
    const { targets, text } = yield* train({
      messages: [
        { role: "user", content: "Which shelf?" },
        { role: "assistant", content: "Shelf nine.", weight: 0 },
        { role: "user", content: "Look again." },
        { role: "assistant", content: "Two.", weight: 1 }
      ]
    })
    expect(text).toContain("Shelf nine.")
    expect(targets).toBe("Two.<|im_end|>")
  })
)

it.effect.each([
  [{ text: "Bay 4." }, "Bay 4.<|im_end|>", "ay 4.<|im_end|>"],
  [{ prompt: "Bay", completion: " 4." }, "Bay 4.<|im_end|>", " 4.<|im_end|>"],
  [{ prompt: "A ta", completion: "ble<|im_end|>" }, "A table<|im_end|>", "table<|im_end|>"]
] as const)("%j is trained without a template", ([row, text, targets]) =>
  Effect.gen(function* () {
    expect(yield* train(row)).toMatchObject({ text, targets, warnings: [] })
  })
)

it.effect("a key that is not known gets one warning, with its first line", () =>
  Effect.gen(function* () {
    const odd = { source: "web", messages: [{ ...user, name: "Ada" }, reply, { ...user, name: "Ada" }, reply] }
    expect((yield* train({ messages: [user, reply], notes: null }, odd, odd)).warnings).toEqual([
      "FILE, line 2: source is not used.",
      "FILE, line 2: messages[0].name is not used."
    ])
  })
)

it.effect("a row's variables reach the template, and one that it does not read is counted", () =>
  Effect.gen(function* () {
    const row = { messages: [user, reply], chat_template_kwargs: { suffix: "!", mood: "calm" } }
    expect(yield* train(row, row)).toMatchObject({
      targets: "Hello!<|im_end|>",
      warnings: [
        "The chat template does not read the variable mood. This affects 2 of 2 rows; the first is FILE, line 1."
      ]
    })
  })
)

it.effect("padding is removed, but for a null that the tool's own schema allows", () =>
  Effect.gen(function* () {
    const row = (properties: object, values: object, padding = {}) => ({
      tools: [{ name: "stock", parameters: { type: "object", properties } }],
      messages: [
        { ...user, ...padding },
        { role: "assistant", content: "", tool_calls: [{ name: "stock", arguments: values }] }
      ]
    })
    const own = { item: { type: "string" }, size: { type: ["string", "null"] } }
    const padded = row({ ...own, city: null }, { item: "nail", size: null, city: null }, { tool_calls: null })
    const trained = yield* train(padded)
    expect(trained).toEqual(yield* train(row(own, { item: "nail", size: null })))
    expect(trained.targets).toContain('{"item": "nail", "size": null}')
  })
)

type Path = ReadonlyArray<string>
const parsed = (value: unknown) => (typeof value === "string" && /^[[{]/.test(value) ? JSON.parse(value) : value)

/** Also those inside a string of JSON. */
const leavesOf = (value: unknown, path: Path = []): Array<Path> =>
  parsed(value) instanceof Object
    ? Object.entries(parsed(value)).flatMap(([key, item]) => leavesOf(item, [...path, key]))
    : [path]

const changed = (value: unknown, [key, ...rest]: Path, change: (old: unknown) => unknown): unknown => {
  if (key === undefined) return change(value)
  const copy = structuredClone(parsed(value))
  copy[key] = changed(copy[key], rest, change)
  return typeof value === "string" ? JSON.stringify(copy) : copy
}

/** As `docs/files.md` lists them. */
const meansNothing = /^(id|parallel_tool_calls|tools\.\d+\.function\.strict)$/

it.effect("a change to any one value changes what is trained, or is reported", () =>
  Effect.gen(function* () {
    const random = seeded(3)
    const run = yield* trainer
    const rows = [
      ...Object.values(layouts).map(({ plain }) => plain),
      ...otherLayouts.map(({ row }) => row),
      { text: "Bay 4." },
      { prompt: "Bay", completion: " 4." },
      { tokens: [5, 6, 7], mask: [0, 1, 1], extra: "" }
    ]
    const silent: Array<string> = []
    for (const row of rows) {
      const before = yield* run(row)
      for (const path of leavesOf(row).filter(
        (one) => !meansNothing.test(one.join(".")) && one.join(".") !== "mask.0"
      )) {
        const near = (old: unknown) => (typeof old === "number" ? 1 - old : `${(old as string | null) ?? ""}x`)
        const other = (old: unknown) =>
          random.pick(["user", "tool", 7, 0.5, true, ["a"], { a: 1 }].filter((one) => one !== old))
        for (const change of [near, other]) {
          const edited = changed(row, path, change) as object
          const after = Result.getOrUndefined(yield* Effect.result(run(edited)))
          if (JSON.stringify(after) === JSON.stringify(before))
            silent.push(`${path.join(".")} in ${JSON.stringify(edited)}`)
        }
      }
    }
    expect(silent).toEqual([])
  })
)
