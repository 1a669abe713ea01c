/** A PostgreSQL of one's own on loopback, for the benchmark and the tests. */
import { execFile } from "node:child_process"
import { randomBytes } from "node:crypto"
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { freePort } from "../freePort.ts"

export interface Postgres {
  readonly password: string
  /** Creates a database, and gives its URL. */
  readonly create: () => Promise<string>
  readonly query: (url: string, statement: string) => Promise<string>
  readonly stop: () => Promise<unknown>
  readonly start: () => Promise<unknown>
  readonly remove: () => Promise<void>
}

const nobody = 65534

export const startPostgres = async (): Promise<Postgres> => {
  const programs = process.env.POSTGRES_BIN
  if (!programs) throw new Error("POSTGRES_BIN is not set. ./run installs PostgreSQL and sets it.")
  const folder = mkdtempSync(join(tmpdir(), "effect-grpo-postgres-"))
  const user = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : undefined
  if (user) chownSync(folder, nobody, nobody)
  const run = async (program: string, ...args: Array<string>): Promise<string> =>
    (await promisify(execFile)(join(programs, program), args, { ...user, cwd: folder })).stdout.trim()

  const [password, port] = [randomBytes(12).toString("hex"), await freePort()]
  const urlOf = (database: string): string => `postgres://trainer:${password}@127.0.0.1:${port}/${database}`
  const query = (url: string, statement: string): Promise<string> => run("psql", "-XAtc", statement, url)
  const settings = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off`
  const start = (): Promise<string> => run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", settings)
  const stop = (): Promise<string> => run("pg_ctl", "stop", "-D", "data", "-m", "fast")

  writeFileSync(join(folder, "password"), password)
  await run(
    "initdb",
    "-D",
    "data",
    "-U",
    "trainer",
    "--pwfile=password",
    "--auth=scram-sha-256",
    "--no-sync",
    "--no-locale"
  )
  await start()
  let databases = 0
  return {
    password,
    query,
    start,
    stop,
    create: async () => {
      const name = `cluster_${++databases}`
      await query(urlOf("postgres"), `CREATE DATABASE ${name}`)
      return urlOf(name)
    },
    remove: () =>
      stop()
        .catch(() => {})
        .then(() => rmSync(folder, { recursive: true }))
  }
}
