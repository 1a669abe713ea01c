/** A run folder as the page's contents. Reading it again takes only what the logs have gained. */
import { RunStoreError } from "@effect-grpo/core"
import { DiagnosticRow, EvalFile, lineReader, messageOf } from "@effect-grpo/core/internal"
import { Effect, Option, Schema, Struct } from "effect"
import { existsSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { join } from "node:path"
import type { EvaluationView, RunView } from "../contents.ts"
import { flatten } from "../flatten.ts"
import { episodeView, Row, viewSize, whenOf } from "./episode.ts"
import { EpisodeList } from "./EpisodeList.ts"
import { GroupSample } from "./GroupSample.ts"
import { Tallies } from "./Tallies.ts"
import { type Decode, loadDecoder } from "./tokens.ts"

const decodeRow = Schema.decodeOption(Schema.fromJsonString(Row))
const decodeMetrics = Schema.decodeOption(Schema.fromJsonString(Schema.Record(Schema.String, Schema.Finite)))
const decodeDiagnostic = Schema.decodeOption(Schema.fromJsonString(DiagnosticRow))
const RunFile = Schema.Record(Schema.String, Schema.Unknown)

const unreadable = (path: string, problem: unknown): RunStoreError =>
  new RunStoreError({
    reason: "Damaged",
    message: `${path} cannot be read: ${messageOf(problem).split("\n")[0]}.`,
    remedy: "Give the folder of a run, which holds run.json."
  })

const readJson = <A>(path: string, schema: Schema.Codec<A, unknown>): Effect.Effect<A, RunStoreError> =>
  Effect.tryPromise({
    try: async () => new TextDecoder().decode(await readFile(path)),
    catch: (error) =>
      unreadable(path, (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : error)
  }).pipe(
    Effect.flatMap((text) =>
      Effect.mapError(Schema.decodeEffect(Schema.fromJsonString(schema))(text), (error) => unreadable(path, error))
    )
  )

const readEvaluations = Effect.fnUntraced(function* (
  path: string
): Effect.fn.Return<ReadonlyArray<EvaluationView>, RunStoreError> {
  const summaries = existsSync(path) ? yield* readJson(path, EvalFile) : {}
  return Object.entries(summaries).map(([name, summary]) => ({ name, ...Struct.omit(summary, ["byTask"]) }))
})

/** The share of the budget that is for held-out episodes. */
const heldOutShare = 1 / 8

/** `budget` bounds the characters of the episodes that are kept. */
export const runReader = (folder: string, name: string, budget: number): Effect.Effect<RunView, RunStoreError> => {
  const [newMetrics, newEpisodes, newHeldOut, newDiagnostics] = [
    "metrics",
    "trajectories",
    "held_out",
    "diagnostics"
  ].map((log) => lineReader(join(folder, `${log}.jsonl`)))
  const metrics: Array<Readonly<Record<string, number>>> = []
  const [played, heldOut] = [1 - heldOutShare, heldOutShare].map((share) => new GroupSample(share * budget))
  const [list, tallies] = [new EpisodeList(), new Tallies()]
  const counts = { episodes: 0, unreadable: 0 }
  /** By step or evaluation and group, how many episodes have been read. */
  const sizes = new Map<string, number>()
  let tokenizer: { readonly decode: Decode | undefined } | undefined

  const readable =
    <A>(decode: (line: string) => Option.Option<A>, use: (row: A) => void) =>
    (line: string): void => {
      const row = decode(line)
      if (Option.isSome(row)) use(row.value)
      else counts.unreadable++
    }

  return Effect.gen(function* () {
    const record = flatten(yield* readJson(join(folder, "run.json"), RunFile))
    const passThreshold = Number(record["settings.pass_threshold"] ?? 1)
    const training = {
      beta: Number(record["settings.beta"] ?? 0),
      masksTruncated: record["settings.mask_truncated_completions"] === "true"
    }
    const onMetrics = readable(decodeMetrics, (row) =>
      row.step === undefined ? counts.unreadable++ : metrics.push(row)
    )
    let hasTokens = false
    const onEpisode = (sample: GroupSample): ((line: string) => void) =>
      readable(decodeRow, (saved) => {
        const group = JSON.stringify([whenOf(saved), saved.group])
        const row = { ...saved, episode: saved.episode ?? sizes.get(group) ?? 0 }
        sizes.set(group, row.episode + 1)
        hasTokens ||= row.tokens.length > 0
        // Held-out tasks may be another split's, whose indices mean other tasks.
        if (sample === played) tallies.addOutcome(row, passThreshold)
        if (sample === played) counts.episodes++
        tallies.addCalls(row)
        const isExample = list.add(row, passThreshold)
        sample.add(row, {
          view: () => episodeView(row, training, tokenizer?.decode),
          characters: viewSize(row),
          isExample
        })
      })
    yield* Effect.tryPromise({
      try: async (signal) => {
        await newMetrics!(onMetrics, signal)
        await newEpisodes!(onEpisode(played!), signal)
        await newHeldOut!(onEpisode(heldOut!), signal)
        await newDiagnostics!(
          readable(decodeDiagnostic, (row) => tallies.addDiagnostic(row)),
          signal
        )
      },
      catch: (error) => unreadable(folder, error)
    })
    if (hasTokens)
      tokenizer ??= {
        decode: yield* loadDecoder(record.model ?? "", record.revision === "null" ? undefined : record.revision)
      }
    return {
      name,
      record,
      metrics,
      evaluations: yield* readEvaluations(join(folder, "eval.json")),
      ...tallies.view,
      // Steps come before evaluations, whichever log was read first.
      listed: list.listed.toSorted(([a], [b]) => Number(typeof a === "string") - Number(typeof b === "string")),
      texts: list.texts,
      hasTokenizer: tokenizer?.decode !== undefined,
      groups: [...played!.groups, ...heldOut!.groups],
      ...counts
    }
  })
}
