/**
 * As it lists a device with very high limits, Dawn warns that it has lowered two which we never use. It writes straight to
 * the process's standard error and has no switch for that, so the descriptor is pointed elsewhere meanwhile.
 */
import { closeSync, readFileSync } from "node:fs"

const isHarmless = (line: string): boolean => /^Warning: maxDynamic\w+ artificially reduced/.test(line)
const standardError = 2

/** The result runs something synchronous, and passes on all else that it wrote. Only Linux's drivers have such limits. */
export const makeWarningFilter = async (): Promise<<A>(run: () => A) => A> => {
  if (process.platform !== "linux") return (run) => run()
  const { DataType, load, open } = await import("ffi-rs")
  open({ library: "process", path: "" })
  const libc = (funcName: string, ...paramsValue: Array<number | string>): number =>
    load({
      library: "process",
      funcName,
      retType: DataType.I32,
      paramsType: paramsValue.map((value) => (typeof value === "string" ? DataType.String : DataType.I32)),
      paramsValue
    })

  return (run) => {
    const [own, captured] = [libc("dup", standardError), libc("memfd_create", "dawn", 0)]
    libc("dup2", captured, standardError)
    try {
      return run()
    } finally {
      libc("dup2", own, standardError)
      const lines = readFileSync(`/proc/self/fd/${captured}`, "utf8").split(/(?<=\n)/)
      for (const descriptor of [own, captured]) closeSync(descriptor)
      for (const line of lines) if (line !== "" && !isHarmless(line)) process.stderr.write(line)
    }
  }
}
