/** An export's `README.md`, as the hub shows one: the base model and, if the adapter is a run's, what that recorded. */
import { Json, ModelFiles } from "@effect-grpo/core"
import { EvalFile, type Figures, messageOf, RunFile, runFolderOf } from "@effect-grpo/core/internal"
import { Effect, Predicate, Result, Schema, Stream } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { basename, join, resolve } from "node:path"
import type { AdapterShape } from "../adapter/Adapter.ts"
import type { OutputFile } from "./destination.ts"

const formats = {
  peft: { what: "A LoRA adapter for", library: "peft", use: "Load it with peft's `PeftModel.from_pretrained`." },
  gguf: {
    what: "A LoRA adapter for",
    library: "gguf",
    use: "Give `adapter.gguf` to llama.cpp's `--lora`, or to `ADAPTER` in an Ollama Modelfile, with a GGUF file of the base model."
  },
  merged: { what: "A LoRA adapter, merged into", library: "transformers", use: "Load it as you would the base model." }
}

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "")

const evaluationsIn = (folder: string): typeof EvalFile.Type =>
  Schema.decodeSync(Schema.fromJsonString(EvalFile))(textOf(join(folder, "eval.json")) || "{}")

const resultRow = (name: string, { episodes, interval, outcome, tasks }: Figures): string =>
  `| ${name} | ${outcome.toFixed(3)} | ${interval?.map((end) => end.toFixed(3)).join(" to ") ?? ""} | ${tasks} | ${episodes} |`

/** Only a result of this very adapter is given. It throws if a file is damaged. */
const aboutRun = (run: string, adapter: string): ReadonlyArray<string> => {
  const { chat, method, rewards, settings } = Schema.decodeSync(RunFile)(
    Result.getOrThrow(Json.parse(textOf(join(run, "run.json"))))
  )
  // A line without its end was cut short.
  const metrics = textOf(join(run, "metrics.jsonl"))
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line) as Record<string, number>)
  const [best] = Object.values(evaluationsIn(adapter))
  const step = best?.step ?? Number(/^step-(\d+)$/.exec(basename(adapter))?.[1] ?? metrics.at(-1)?.step ?? 0)
  const { after, before, ...between } = evaluationsIn(run)
  // A program that evaluates around its trainer, as the demo does, records no step.
  const first = before && { step: 0, ...before }
  const last = after && { step: settings.get("max_steps"), ...after }
  const own = best ?? [first, last, ...Object.values(between)].find((one) => one?.step === step)
  const loss = metrics.find((row) => row.step === step)?.eval_loss

  const table = own && [
    "| | Mean outcome | 95% interval | Tasks | Episodes |",
    "|---|--:|--:|--:|--:|",
    ...(before && step > 0 ? [resultRow("Before training", before)] : []),
    resultRow(`After step ${step}`, own)
  ]
  const lossBefore = metrics[0]?.eval_loss_before
  const losses =
    loss !== undefined &&
    `The held-out loss is ${loss.toFixed(4)}${lossBefore ? `, and was ${lossBefore.toFixed(4)} before training` : ""}.`
  return [
    "## Held-out result",
    table?.join("\n") ?? (losses || "This adapter has not been evaluated on held-out data."),
    ...(best ? ["It was chosen as the run's best on these same tasks, so expect a lower figure on others."] : []),
    "## Training",
    `${method.toUpperCase()}, up to step ${step}, with these settings:`,
    `\`\`\`json\n${JSON.stringify(JSON.parse(Json.stringify({ settings, chat, rewards })), null, 2)}\n\`\`\``
  ]
}

/** Which weights the adapter was trained on and is merged into, where any were quantised. */
export const aboutQuantisation = (
  format: keyof typeof formats,
  adapter: string,
  isStoredNf4: boolean
): ReadonlyArray<string> => {
  const run = runFolderOf(adapter)
  const record = run && Result.getOrUndefined(Json.parse(textOf(join(run, "run.json"))))
  const quantize = Json.isObject(record) ? record.get("quantize") : undefined
  const trained = Predicate.isString(quantize)
    ? [`The adapter was trained on weights that were quantised to ${quantize} as they loaded.`]
    : []
  if (format !== "merged") return trained
  if (isStoredNf4)
    return [
      ...trained,
      "It is merged into the dequantised values of the base model's NF4 weights, and the result is not quantised."
    ]
  return trained.map(
    (sentence) =>
      `${sentence} It is merged into the base model's own, unquantised weights, so results differ a little from the run's.`
  )
}

export const modelCard = Effect.fnUntraced(function* (
  format: keyof typeof formats,
  adapter: string,
  { alpha, r, targets }: AdapterShape,
  isStoredNf4: boolean
): Effect.fn.Return<OutputFile<never>, never, ModelFiles> {
  const { id, revision } = yield* ModelFiles
  const { library, use, what } = formats[format]
  const run = runFolderOf(adapter)
  const recorded = yield* Effect.catch(
    Effect.try({ try: () => (run === undefined ? [] : aboutRun(run, resolve(adapter))), catch: messageOf }),
    (why) => Effect.as(Effect.logWarning(`The model card leaves out the run, whose files cannot be read: ${why}`), [])
  )
  // A folder's path means nothing on the hub, which refuses it as a base model.
  const isOnHub = revision !== null
  const front = [
    isOnHub && `base_model: ${JSON.stringify(id)}`,
    isOnHub && `base_model_relation: ${format === "merged" ? "finetune" : "adapter"}`,
    `library_name: ${library}`,
    "pipeline_tag: text-generation",
    "tags: [effect-grpo, lora]"
  ].filter(Predicate.isString)
  const name = isOnHub ? id : basename(resolve(id))
  const parts = [
    ["---", ...front, "---"].join("\n"),
    `# ${name} with LoRA`,
    `${what} \`${name}\`${isOnHub ? ` at \`${revision}\`` : ""}, with rank ${r} and alpha ${alpha}, on ${targets.map((target) => `\`${target}\``).join(", ")}. ${use}`,
    ...aboutQuantisation(format, adapter, isStoredNf4),
    ...recorded
  ]
  return ["README.md", Stream.succeed(Buffer.from(`${parts.join("\n\n")}\n`))]
})
