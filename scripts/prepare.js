/** Builds the package as it is packed or installed from git. Plain JavaScript, so that an old Node can say what is wrong. */
import { execSync } from "node:child_process"
import { existsSync } from "node:fs"

const refuse = (message) => {
  console.error(message)
  process.exit(1)
}

if (Number.parseInt(process.versions.node) < 24) {
  refuse(`effect-grpo needs Node 24 or later, and this is Node ${process.versions.node}.`)
}
if (!existsSync("node_modules/tsdown")) {
  refuse(`effect-grpo cannot be installed from a bare folder. Install git+file://${process.cwd()} instead.`)
}
execSync("tsdown --log-level error", { stdio: "inherit" })
