import { existsSync } from "node:fs"

export const python = process.env.ORACLE_PYTHON ?? ""

export const hasPython: boolean = existsSync(python)
