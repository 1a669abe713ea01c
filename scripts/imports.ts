/** Holds imports to one direction, without circles. `node scripts/imports.ts [ROOT]` prints each violation, and fails if there is one. */
import { globSync, readFileSync } from "node:fs"
import { join, posix } from "node:path"

const root = process.argv[2] ?? join(import.meta.dirname, "..")
const read = (path: string): string => readFileSync(join(root, path), "utf8")

/** Every package may import `core`. These may import more. */
const alsoAllowed: Readonly<Record<string, ReadonlyArray<string>>> = {
  model: ["compute"],
  report: ["chat", "hub"],
  testing: ["ors", "mcp"]
}
const wiring = ["demo", "cli", "bench"]

const manifest = JSON.parse(read("package.json")) as { readonly name: string; readonly exports: object }
const entryPoints = Object.keys(manifest.exports).map((subpath) => posix.join(manifest.name, subpath))

const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`)

const packageRule = (file: string, specifier: string): string | undefined => {
  const owner = file.split("/")[1]!
  if (specifier.startsWith(".")) {
    const target = posix.join(posix.dirname(file), specifier)
    const allowed = isWithin(target, `packages/${owner}`) || target === "package.json"
    return allowed ? undefined : "a relative import must stay inside its package"
  }
  if (isWithin(specifier, manifest.name)) return "packages import each other as @effect-grpo/NAME"
  const imported = /^@effect-grpo\/([^/]+)/.exec(specifier)?.[1]
  if (imported === undefined || wiring.includes(owner)) return undefined
  const allowed = ["core", ...(alsoAllowed[owner] ?? [])]
  return allowed.includes(imported) ? undefined : `${owner} may import only ${allowed.join(" and ")}`
}

const exampleRule = (file: string, specifier: string): string | undefined => {
  const isPrivate = specifier.startsWith(".")
    ? !isWithin(posix.join(posix.dirname(file), specifier), "examples")
    : specifier.startsWith("@effect-grpo/") || (isWithin(specifier, manifest.name) && !entryPoints.includes(specifier))
  return isPrivate ? "examples import only the public entry points" : undefined
}

const brokenRule = (file: string, specifier: string): string | undefined => {
  if (isWithin(specifier, "webgpu") && !isWithin(file, "packages/compute")) return "only compute loads webgpu"
  return (isWithin(file, "examples") ? exampleRule : packageRule)(file, specifier)
}

/** Imports, re-exports, dynamic imports and `require`, as the formatter writes them. */
const importPattern = /(?:^import |^(?:import |export |\} )(?:.* )?from |\b(?:import|require)\(\s*)["']([^"'\n]+)["']/gm

const files = globSync(["packages/*/src/**/*.ts", "examples/**/*.ts"], { cwd: root })
const imports = new Map<string, Array<string>>()
for (const file of files.map((path) => path.replaceAll("\\", "/")).sort()) {
  const text = read(file)
  imports.set(file, [])
  for (const { 1: specifier, index } of text.matchAll(importPattern)) {
    if (specifier!.startsWith(".")) imports.get(file)!.push(posix.join(posix.dirname(file), specifier!))
    const rule = brokenRule(file, specifier!)
    if (rule === undefined) continue
    console.error(`${file}:${text.slice(0, index).split("\n").length}: "${specifier}": ${rule}`)
    process.exitCode = 1
  }
}

/** Imports of types count too. Between packages the rules above allow no circle. */
const visited = new Set<string>()
const visit = (file: string, path: ReadonlyArray<string>): void => {
  if (path.includes(file)) {
    console.error(`${file}: imports form a circle: ${[...path.slice(path.indexOf(file)), file].join(" > ")}`)
    process.exitCode = 1
  }
  if (visited.has(file)) return
  visited.add(file)
  for (const next of imports.get(file) ?? []) visit(next, [...path, file])
}
for (const file of imports.keys()) visit(file, [])
