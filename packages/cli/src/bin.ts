#!/usr/bin/env node
/** It imports nothing until Node is known to be new enough, since an old one would fail there with a syntax error. */

if (Number.parseInt(process.versions.node) >= 24) void import("./main.ts")
else {
  console.error(`effect-grpo needs Node 24 or later, and this is Node ${process.versions.node}.`)
  console.error("Install a newer one, as from https://nodejs.org, and run this again.")
  process.exitCode = 1
}
