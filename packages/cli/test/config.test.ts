import { NodeServices } from "@effect/platform-node"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Yaml } from "effect/encoding"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { seeded } from "../../../test/support/random.ts"
import { logsOf, temporaryFolder } from "../../train/test/support.ts"
import { evalFlags } from "../src/commands/eval.ts"
import { sftFlags } from "../src/commands/sft.ts"
import { trainFlags } from "../src/commands/train.ts"
import { expandArguments } from "../src/config/expand.ts"

/** The flags that a config adds to a command line, in which FILE stands for it. */
const added = Effect.fnUntraced(function* (contents: string | Uint8Array, line = "train FILE", name = "config.yaml") {
  const path = join(yield* temporaryFolder, name)
  writeFileSync(path, contents)
  const words = line.split(" ").map((word) => (word === "FILE" ? path : word))
  return (yield* expandArguments(words, { train: trainFlags, eval: evalFlags, sft: sftFlags })).slice(words.length)
}, Effect.provide(NodeServices.layer))

const refusal = (contents: string | Uint8Array, name?: string) =>
  Effect.map(Effect.flip(added(contents, undefined, name)), ({ message }) => message)

it.effect("any case, format, encoding and line ending gives the same flags", () =>
  Effect.gen(function* () {
    const random = seeded(1)
    const settings = {
      learning_rate: 1e-7,
      adam_beta1: 0.8,
      env: ["http://a", "http://b"],
      lora_targets: ["q_proj", "v_proj"],
      dynamic_sampling: false,
      on_reply_message: "Gå på: #1"
    }
    for (let round = 0; round < 60; round++) {
      const spell = (key: string) =>
        key.replaceAll(
          /_(.)/g,
          random.pick([(all) => all, (_, first) => `-${first}`, (_, first) => first.toUpperCase()])
        )
      const config = Object.fromEntries(Object.entries(settings).map(([key, value]) => [spell(key), value]))
      const yaml = Effect.runSync(Effect.fromResult(Yaml.stringify(config)))
      const [name, text] = random.pick([
        ["a.json", JSON.stringify(config)],
        ["a.JSON", `// Notes\n${JSON.stringify(config, null, "\t").replace(/\n}$/, ",\n}")}`],
        ["a", JSON.stringify(config, null, "\t")],
        ["a.yml", yaml],
        ["a.txt", `# Notes\n---\n\n${yaml}\n\n`]
      ])
      const whole = random.pick(["", "\uFEFF"]) + text.replaceAll("\n", random.pick(["\n", "\r\n"]))
      const bytes = random.pick([
        Buffer.from(whole),
        Buffer.from(whole, "utf16le"),
        Buffer.from(whole, "utf16le").swap16()
      ])
      expect(yield* added(bytes, "train FILE", name)).toEqual([
        "--learning-rate=1e-7",
        "--adam-beta1=0.8",
        "--env=http://a",
        "--env=http://b",
        "--lora-targets=q_proj,v_proj",
        "--dynamic-sampling=false",
        "--on-reply-message=Gå på: #1"
      ])
    }
  })
)

it.effect.each([
  ["learning_rate: 1e-5", "--learning-rate=0.00001"],
  ['learning_rate: "1e-5"', "--learning-rate=1e-5"],
  ["max_steps: 1e3\nseed: 7.0", "--max-steps=1000 --seed=7"],
  ["max_steps: -1\nepsilon_high: null\nbeta:\nlora_target_modules: all-linear", ""],
  [
    "scale_rewards: false\nthinking: No\nmask_truncated_completions: True",
    "--scale-rewards=none --thinking=no --mask-truncated-completions=true"
  ],
  ["output_dir: runs/a\nmodel_name_or_path: a/b\nwarmup_ratio: 0.1", "--out=runs/a --model=a/b --warmup-steps=0.1"],
  ["lora:\n  r: 8\n  target_modules: [a, b]", "--lora-r=8 --lora-targets=a,b"],
  [
    "on_reply: {action: call, tool: done, arguments: {a: [1]}}",
    '--on-reply=call --on-reply-tool=done --on-reply-arguments={"a":[1]}'
  ],
  ["container_env: {A: 1}\nindices: [0, 2]", "--container-env=A=1 --indices=0,2"],
  ["device: 1\nprecision: mixed", "--device=1 --precision=mixed"],
  ["device: {memory: 20}", "--device-memory=20"],
  ["# Nothing yet\n", ""]
])("%j gives its flags", ([text, flags]) => Effect.map(added(text), (words) => expect(words.join(" ")).toBe(flags)))

it.effect("a flag takes precedence, before or after the config, also over a key that would contradict it", () =>
  Effect.gen(function* () {
    const config = "seed: 1\nbeta: 1\nthinking: true\nenv: http://a\nnum_tasks: 2\ndynamic_sampling: true\nmax_steps: 5"
    const line =
      "--log-level warn train --seed 2 --no-thinking FILE --beta=0 --image i --indices 1 --dynamic-sampling false"
    expect(yield* added(config, line)).toEqual(["--max-steps=5"])
  })
)

it.effect.each([
  ["eval_holdout: 2", "--eval-data b"],
  ["eval_data: b", "--eval-holdout 2"]
])("sft's %s gives way to %s", ([key, flag]) =>
  Effect.map(added(`${key}\nseed: 1`, `sft FILE ${flag}`), (words) => expect(words).toEqual(["--seed=1"]))
)

it.effect("a resumed run keeps the precision that run.json has, unless a flag gives one", () =>
  Effect.gen(function* () {
    const folder = yield* temporaryFolder
    const older = readFileSync(join(import.meta.dirname, "../../../test/promises/format-1/run/run.json"), "utf8")
    const resumed = (saved: object, flags = "") => {
      writeFileSync(join(folder, "run.json"), JSON.stringify({ ...JSON.parse(older), ...saved }))
      return added("", `train --resume --out ${folder}${flags}`)
    }
    const lacking = yield* resumed({})
    expect([lacking.length > 0, lacking.join(" ").includes("--precision")]).toEqual([true, false])
    expect(yield* resumed({ precision: "mixed" })).toContain("--precision=mixed")
    expect(yield* resumed({ precision: "mixed" }, " --precision f32")).toEqual(lacking)
  })
)

it.effect("a key of another command is named, and the rest apply", () =>
  Effect.gen(function* () {
    expect(yield* logsOf(added("learning_rate: 1\nseed: 3", "eval FILE"))).toEqual([
      ["--seed=3"],
      [expect.stringContaining("no use for learning_rate")]
    ])
  })
)

it.effect.each([
  ["learing_rate: 1", "learing_rate is not a setting; did you mean learning_rate?"],
  ["lora: {rnk: 1}", "lora.rnk is not a setting; did you mean lora_r?"],
  ["constructor: 1", "constructor is not a setting."],
  [
    "repetition_penalty: 1.1\nuseVllm: true\nmodel_init_kwargs: {dtype: bf16}",
    "TRL's have no counterpart here: repetition_penalty, useVllm, model_init_kwargs.dtype."
  ],
  ["generation_kwargs: {}", "no counterpart here: generation_kwargs."],
  ["max_steps: 1\nmaxSteps: 2", "max_steps and maxSteps are the same setting"],
  ["seed: 1\nseed: 2", "line 2"],
  ["max_steps: many", 'max_steps is "many"'],
  ["learning_rate: 0,001", 'learning_rate is "0,001"'],
  ["learning_rate: .nan", "learning_rate is"],
  ["precision: bf16", "mixed"],
  ["loss_type: sapo", "dr_grpo"],
  ["seed: 1\n\tbeta: 2", "line 2"],
  ["seed=1", "is not a mapping of settings"],
  ["- seed: 1", "is not a mapping of settings"]
])("%j is refused with its cause", ([text, says]) =>
  Effect.map(refusal(text), (message) => expect(message).toContain(says))
)

it.effect("bad JSON and a wrong encoding are named", () =>
  Effect.gen(function* () {
    expect(yield* refusal('{"seed": 1', "a.json")).toContain("a.json is not valid JSON")
    expect(yield* refusal(Buffer.from("out: é", "latin1"))).toContain("is not valid UTF-8")
  })
)

it.effect("a JSON key that is given twice is refused by name, at any depth, and only then", () =>
  Effect.gen(function* () {
    for (const text of [
      '{"learning_rate": 1, "seed": 2, "learning_rate": 3}',
      "{learning_rate: 1, /* } */ 'learning\\u005frate': 3}",
      '{"lora": {"r": 1}, "request_body": {"a": [{"learning_rate": 1, "learning_rate": 2}]}}'
    ])
      expect(yield* refusal(text, "a.json")).toContain("has the key learning_rate twice")
    const alike = `{ // "seed": 0,
      "seed": 1, "on_reply_message": "\\"seed\\": {// '", "on_reply_arguments": {"seed": 1, "b": {"seed": "seed"}} }`
    expect(yield* added(alike, undefined, "a.json")).toHaveLength(3)
  })
)

it.effect("TRL's sampling keys are taken, and bounds may be a list", () =>
  Effect.gen(function* () {
    expect(yield* added("top_p: 0.9\ntop_k: 0\nmin_p: null\nmax_staleness: 4\nimportance_bounds: [0.5, 2]")).toEqual([
      "--top-p=0.9",
      "--top-k=0",
      "--max-staleness=4",
      "--importance-bounds=0.5,2"
    ])
  })
)
