/** An old Node would otherwise fail much later, on a function that it lacks. */

if (Number.parseInt(process.versions.node) < 24) {
  throw new Error(`effect-grpo needs Node 24 or later, and this is Node ${process.versions.node}.`)
}
