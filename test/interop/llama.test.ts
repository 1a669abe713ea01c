/** SmolLM2 learns to call a tool here, and then plays through llama.cpp's server and as a `LanguageModel`. */
import { beforeAll, beforeEach, expect, it } from "@effect/vitest"
import { Effect, Layer, Option, Schema } from "effect"
import { ModelFiles } from "effect-grpo"
import { ChatLanguageModel } from "effect-grpo/ai"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { LanguageModel, Tool, Toolkit } from "effect/ai"
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { newPath, readRows, serve, startCli, succeed } from "../support/cli.ts"
import { llamaServer } from "../support/llamaServer.ts"
import { oracle } from "../support/oracle.ts"
import { hasPretrained, needPretrained, pretrained } from "../support/pretrained.ts"

/** SmolLM2's own has no tools, and llama.cpp finds the syntax of a call in the template. */
const template = `{% if tools %}<|im_start|>system
Tools:{% for tool in tools %} {{ tool.function.name }}{% endfor %}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.content %}{{ message.content }}{% endif %}{% if message.tool_calls %}{% for call in message.tool_calls %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

const [model, warm, merged, gguf] = ["model", "warm", "merged", "model.gguf"].map(newPath)
const key = "llama-key-for-no-log"

beforeEach(needPretrained)
beforeAll(async () => {
  if (!hasPretrained) return
  mkdirSync(model)
  const link = (name: string) =>
    ModelFiles.use(({ open }) =>
      Effect.map(open(name), (file) => symlinkSync(Option.getOrThrow(file).location, join(model, name)))
    )
  const names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
  await Effect.runPromise(Effect.provide(Effect.forEach(names, link), Hub.layer(pretrained)))
  writeFileSync(join(model, "chat_template.jinja"), template)

  const data = newPath("data.json")
  const call = { role: "assistant", tool_calls: [{ function: { name: "notify", arguments: { person: "Alice" } } }] }
  writeFileSync(
    data,
    JSON.stringify({ messages: [{ role: "user", content: "notify" }, call], tools: [{ function: { name: "notify" } }] })
  )
  await succeed("sft", "--model", model, "--data", data, "--max-steps", "16", "--learning-rate", "2e-3", "--out", warm)
})

it("eval plays through llama.cpp, and its passing episodes are data for sft", async () => {
  await succeed("export", warm, "--to", merged, "--merge", "f32")
  await oracle("gguf_write.py", { folder: merged, to: gguf })
  const url = await llamaServer(gguf, "--jinja", "--api-key", key)

  const env = await serve("test/support/alice.ts")
  const evaluate = (out: string, OPENAI_API_KEY: string) => {
    const hosted = ["--base-url", `${url}/v1`, "--model", "smol", "--max-completion-length", "64"]
    return startCli(["eval", ...hosted, "--env", env.url, "--num-tasks", "3", "--num-generations", "2", "--out", out], {
      OPENAI_API_KEY
    }).result
  }
  expect(await evaluate(newPath("eval"), "a-wrong-key")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/LanguageModelError: .*\nCheck the API key/)
  })

  const out = newPath("eval")
  const { status, stderr, stdout } = await evaluate(out, key)
  console.log(stdout)
  expect([status, stderr.includes(key)]).toEqual([0, false])
  const rows = readRows(out, "trajectories.jsonl")
  expect(rows.filter(({ ending, outcome }) => ending === "finished" && outcome === 1).length).toBeGreaterThanOrEqual(4)
  expect(JSON.parse(readFileSync(join(out, "run.json"), "utf8"))).toMatchObject({ method: "eval", model: "smol" })
  expect(readFileSync(join(out, "report.html"), "utf8")).toContain("Alice")

  const student = newPath("student")
  await succeed(
    "sft",
    "--model",
    model,
    "--data",
    join(out, "trajectories.jsonl"),
    "--only-passed",
    "--max-steps",
    "1",
    "--out",
    student
  )
  expect(readRows(student, "metrics.jsonl")[0]["tokens/trained"]).toBeGreaterThan(40)
})

it.live("the trained adapter answers through LanguageModel with a tool call", () => {
  const Desk = Toolkit.make(
    Tool.make("notify", { parameters: Schema.Struct({ person: Schema.String }), success: Schema.String })
  )
  const Trained = ChatLanguageModel.layer({ temperature: 0.2, maxTokens: 64 }).pipe(
    Layer.provide([Model.layer({ adapter: join(warm, "adapter") }), ChatTemplate.layer()]),
    Layer.provide([Hub.layer(model), Dawn.layer])
  )
  return LanguageModel.generateText({ prompt: "notify", toolkit: Desk }).pipe(
    Effect.map(({ toolResults }) => expect(toolResults).toMatchObject([{ name: "notify", result: "Told Alice." }])),
    Effect.provide([Trained, Desk.toLayer({ notify: ({ person }) => Effect.succeed(`Told ${person}.`) })])
  )
})
