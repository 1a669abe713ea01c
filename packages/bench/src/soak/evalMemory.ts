/** Whether `eval` takes memory that does not depend on its number of episodes, when each has a result of 5 MB. */
import { Console, Effect } from "effect"
import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { mebibytes, printTable } from "../table.ts"
import { temporaryFolder } from "../temporaryFolder.ts"
import { soakServer } from "./server.ts"

const cli = join(import.meta.dirname, "../../../cli/src/bin.ts")
const printsPeak = `data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))`

/** In bytes. `nodeFlags` are for the command's process. */
export const peakOfEval = Effect.fnUntraced(function* (episodes: number, nodeFlags: ReadonlyArray<string> = []) {
  const { url } = yield* soakServer({ tasks: episodes / 8, share: 0, resultLength: 5e6 })
  const flags = {
    env: url,
    "base-url": url,
    model: "soak",
    concurrency: 4,
    "max-completion-length": 16_000,
    out: yield* temporaryFolder
  }
  const words = [
    ...nodeFlags,
    "--import",
    printsPeak,
    cli,
    "eval",
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)
  ]
  const env = { ...process.env, OPENAI_API_KEY: undefined, OPENREWARD_API_KEY: undefined }
  const { stdout } = yield* Effect.promise((signal) => promisify(execFile)(process.execPath, words, { env, signal }))
  if (!stdout.includes(`${episodes} finished`))
    return yield* Effect.die(new Error(`Not every episode finished:\n${stdout}`))
  return 1024 * Number(stdout.trimEnd().split("\n").at(-1))
}, Effect.scoped)

export const evalMemory: Effect.Effect<void> = Effect.gen(function* () {
  const [few, many] = [yield* peakOfEval(56), yield* peakOfEval(560)]
  yield* Console.log("## Evaluation with results of 5 MB\n")
  yield* printTable(
    ["Episodes", "Peak RSS, MiB", "Against 56"],
    [
      [56, mebibytes(few), 1],
      [560, mebibytes(many), (many / few).toFixed(2)]
    ]
  )
})
