/** Projects outside the checkout, as a user has them. */
import { execFile } from "node:child_process"
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

export const repository = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "")

const { devDependencies } = JSON.parse(readFileSync(join(repository, "package.json"), "utf8"))

/** At the versions that the checkout has. Effect is at its latest patch, as the docs install it and its packages need. */
export const pinned = (...names: Array<string>) =>
  names.map((name) => `${name}@${name.includes("effect") ? "~" : ""}${devDependencies[name]}`)

/** Nothing of the checkout or of vitest reaches a project. */
const variables = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(VITEST|NODE_(PATH|OPTIONS|ENV)$)/.test(name))
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(repository))
    .join(delimiter),
  NO_COLOR: "1"
}

export const attempt = (cwd: string, command: string, args: Array<string>, env = {}) =>
  new Promise<{ status: number; output: string }>((resolve) => {
    execFile(command, args, { cwd, env: { ...variables, ...env }, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code) || 1 : 0, output: stdout + stderr })
    )
  })

export const run = async (...given: Parameters<typeof attempt>) => {
  const { output, status } = await attempt(...given)
  if (status !== 0) throw new Error(`${given[1]} ${given[2].join(" ")} exited with ${status}:\n${output}`)
  return output
}

export const write = (path: string, text: string) => {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
}

export const makeProject = (folder: string) => {
  write(join(folder, "package.json"), '{ "private": true, "type": "module" }')
  return folder
}

/** Strictly, and our declarations too: `skipLibCheck` would turn a broken one into `any`. Gives the errors. */
export const compile = async (folder: string, name: string, include: Array<string>) => {
  const compilerOptions = {
    target: "es2024",
    lib: ["esnext", "dom"],
    module: "nodenext",
    types: ["node"],
    strict: true,
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
    allowImportingTsExtensions: true,
    noEmit: true
  }
  write(join(folder, `${name}.json`), JSON.stringify({ compilerOptions, include }))
  const { output } = await attempt(folder, join(repository, "node_modules/.bin/tsc"), ["-p", `${name}.json`])
  return output
    .split(/\n(?=\S)/)
    .filter(
      (error) => error.trim() && !/node_modules\/(?!(.*\/)?effect-grpo\/dist)[^(]*\(\d+,/.test(error.split(":")[0])
    )
}
