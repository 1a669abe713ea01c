import { mkdirSync, writeFileSync } from "node:fs"
import { delimiter, join } from "node:path"
import { newPath } from "./cli.ts"

/** A PATH that starts with an `nvidia-smi` of these cards. It answers any query of their three fields. */
export const pathWithCards = (...cards: Array<{ name: string; bus: string; mebibytes?: number | string }>) => {
  const folder = newPath("bin")
  const rows = cards.map(({ bus, mebibytes = 81_559, name }) => ({
    name,
    "pci.bus_id": `00000000:${bus}:00.0`,
    "memory.total": mebibytes
  }))
  const script = `#!${process.execPath}
const fields = process.argv[2].replace("--query-gpu=", "").split(",")
for (const row of ${JSON.stringify(rows)}) console.log(fields.map((field) => row[field]).join(", "))`
  mkdirSync(folder)
  writeFileSync(join(folder, "nvidia-smi"), script, { mode: 0o755 })
  return `${folder}${delimiter}${process.env.PATH}`
}
