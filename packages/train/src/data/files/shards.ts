/** The data files that a path stands for: itself or, for a folder, its shards. */
import type { InputError } from "@effect-grpo/core"
import { messageOf, systemWords } from "@effect-grpo/core/internal"
import { Array, Effect } from "effect"
import { glob, stat } from "node:fs/promises"
import { basename, join } from "node:path"
import { unreadable } from "./record.ts"

/** Which of a data set's splits is wanted, where a folder has several. */
export type Split = "train" | "eval"

const isData = (name: string): boolean => /\.(parquet|(json|jsonl|ndjson|csv|tsv)(\.gz)?)$/i.test(name)

/** What the hub, `datasets` and Spark put beside the rows. */
const isDescription = (name: string): boolean =>
  /^(.*\.md|licen[cs]e.*|dataset_(infos?|dict)\.json|state\.json|_success)$/i.test(basename(name))

/** The hub's words for each split, the preferred first. */
const splitWords = { train: ["train|training"], eval: ["validation|valid|val|dev|eval|evaluation", "test|testing"] }

const isOfSplit =
  (words: string) =>
  (name: string): boolean =>
    new RegExp(`(^|[^a-z])(${words})([^a-z]|$)`, "i").test(name)

const byNumber = new Intl.Collator("en", { numeric: true }).compare

const listed = (names: ReadonlyArray<string>): string =>
  names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "")

/** Without hidden files. Links are followed, since the hub's cache is made of them. */
const filesIn = async (folder: string): Promise<Array<string>> => {
  const names: Array<string> = []
  for await (const name of glob("**/*", { cwd: folder }))
    if ((await stat(join(folder, name))).isFile()) names.push(name)
  return names.sort(byNumber)
}

export const shardsOf = Effect.fnUntraced(function* (
  path: string,
  split: Split
): Effect.fn.Return<ReadonlyArray<string>, InputError> {
  const names = yield* Effect.tryPromise({
    try: async () => ((await stat(path)).isDirectory() ? filesIn(path) : undefined),
    catch: (error) => unreadable(path, systemWords(messageOf(error)) ?? messageOf(error))
  })
  if (names === undefined) return [path]

  const files = names.filter((name) => !isDescription(name))
  const data = files.filter(isData)
  if (data.length === 0) {
    const others = files.length > 0 ? `, only ${listed(files)}` : ""
    return yield* unreadable(path, `the directory has no JSON Lines, JSON, CSV or Parquet file${others}`)
  }
  const present = Object.values(splitWords)
    .flat()
    .filter((words) => data.some(isOfSplit(words)))
  const wanted = splitWords[split].find((words) => present.includes(words))
  const hasSeveral = present.length > 1 || (present.length === 1 && !data.every(isOfSplit(present[0]!)))
  if (hasSeveral && wanted === undefined)
    return yield* unreadable(path, `it has several splits, and none named ${split}: ${listed(data)}`)
  const chosen = hasSeveral ? data.filter(isOfSplit(wanted!)) : data
  const others = Array.difference(files, chosen)
  if (others.length > 0) yield* Effect.logWarning(`${path}: reading ${listed(chosen)}, and not ${listed(others)}.`)
  return chosen.map((name) => join(path, name))
})
