/**
 * `node dying.ts MODEL OUT SETTINGS HOW N` resumes a run, and kills itself at the Nth of the run folder's writes, half
 * of which reach the file, or after the Nth rename, or N milliseconds after the first of those.
 */
import { Effect } from "effect"
import fs from "node:fs"
import { syncBuiltinESMExports } from "node:module"

const [model, out, settings, how, count] = process.argv.slice(2)
let left = Number(count)
const die = () => process.kill(process.pid, "SIGKILL")

const { rename, write } = fs
fs.write = (fd, buffer, ...rest) => {
  if (how !== "write" || --left > 0) return write(fd, buffer, ...rest)
  fs.writeSync(fd, buffer.subarray(0, buffer.length >> 1))
  die()
}
fs.rename = (from, to, done) =>
  rename(from, to, (error) => {
    if (how === "rename" && --left === 0) die()
    if (how === "time") setTimeout(die, left)
    done(error)
  })
syncBuiltinESMExports()

const { babble } = await import("./babble.ts")
const { Dawn } = await import("effect-grpo/compute")
await Effect.runPromise(Effect.provide(babble(model, out, JSON.parse(settings), { resume: true }), Dawn.layer))
