import { execFile } from "node:child_process"
import { fileURLToPath } from "node:url"
import { promisify } from "node:util"

/** Runs a script of `test/oracle` with `input` as JSON on its standard input, and parses the JSON that it prints. */
export const oracle = async (script: string, input: unknown) => {
  const python = process.env.ORACLE_PYTHON
  if (!python) throw new Error("ORACLE_PYTHON is not set. Run the interop suites with `./run interop`.")
  const path = fileURLToPath(new URL(`../oracle/${script}`, import.meta.url))
  // Beside another test, PyTorch's threads spend most of their time waiting for each other.
  const env = { ...process.env, OMP_NUM_THREADS: "1" }
  const running = promisify(execFile)(python, [path], { env, maxBuffer: 2 ** 28 })
  running.child.stdin!.end(JSON.stringify(input))
  return JSON.parse((await running).stdout)
}
