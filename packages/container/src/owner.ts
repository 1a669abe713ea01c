/** Names the process that a container belongs to, so that another can tell whether it has ended. */
import { readFileSync, readlinkSync } from "node:fs"
import { hostname } from "node:os"

/** Empty where there is no such file, as on macOS and Windows. */
const orEmpty = (read: () => string): string => {
  try {
    return read().trim()
  } catch {
    return ""
  }
}

/** After the command's name, which may hold spaces: the state comes first, and the start time twentieth. */
const statusOf = (pid: number): ReadonlyArray<string> =>
  orEmpty(() => readFileSync(`/proc/${pid}/stat`, "utf8"))
    .replace(/^.*\) /s, "")
    .split(" ")

const place = (): readonly [host: string, boot: string, namespace: string] => [
  hostname(),
  orEmpty(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8")),
  orEmpty(() => readlinkSync("/proc/self/ns/pid"))
]

/** The start time tells a process from a later one with its number. */
export const describeProcess = (pid: number = process.pid): string =>
  [...place(), pid, statusOf(pid)[19] ?? ""].join("|")

const exists = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH"
  }
}

/** False whenever it cannot be told from here, as for a process on another machine or in another container. */
export const hasEnded = (description: string, containerRuns: boolean): boolean => {
  const [host, boot, namespace, number, started] = description.split("|")
  const [ownHost, ownBoot, ownNamespace] = place()
  const pid = Number(number)
  if (host !== ownHost || !Number.isInteger(pid) || pid < 1) return false
  // A reboot stops the container too. One that runs may belong to a virtual machine with this one's name.
  if (boot !== ownBoot) return !containerRuns
  if (namespace !== ownNamespace) return false
  const { 0: state, 19: startedNow } = statusOf(pid)
  return !exists(pid) || state === "Z" || (startedNow !== undefined && startedNow !== started)
}
