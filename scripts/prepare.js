/** Builds the package when it is installed from git. It is plain JavaScript, so that an old Node can say what is wrong. */
import { execSync } from "node:child_process"
import { existsSync } from "node:fs"

if (Number.parseInt(process.versions.node) < 24) {
  console.error(`effect-grpo needs Node 24 or later, and this is Node ${process.versions.node}.`)
  process.exit(1)
}
// A checkout runs from its sources. pnpm builds a git dependency with `prepack`.
if (!existsSync("node_modules/.pnpm")) execSync("tsdown", { stdio: "inherit" })
