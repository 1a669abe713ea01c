/**
 * Puts the page together. Each part of `page/` is one function that uses nothing from outside itself, so its own source
 * text is the script, whether this runs from the sources or from a bundle.
 */
import { createHash } from "node:crypto"
import { readFile } from "node:fs/promises"
import { createRequire } from "node:module"
import type { RunView } from "./contents.ts"
import { makeAddress } from "./page/address.ts"
import { chartLines } from "./page/chartLines.ts"
import { curves } from "./page/curves.ts"
import { makeDom } from "./page/dom.ts"
import { episodeColumn } from "./page/episode.ts"
import { follow } from "./page/follow.ts"
import { groupViewer } from "./page/group.ts"
import { episodeList } from "./page/list.ts"
import { main, type Parts } from "./page/main.ts"
import { heldOutPairs } from "./page/pairs.ts"
import { makeSearch } from "./page/search.ts"
import { style } from "./page/style.ts"
import { tables } from "./page/tables.ts"

const pageParts: Parts = {
  chartLines,
  curves,
  episodeColumn,
  episodeList,
  follow,
  groupViewer,
  heldOutPairs,
  makeAddress,
  makeDom,
  makeSearch,
  tables
}

const chartFile = (name: string): Promise<string> =>
  readFile(createRequire(import.meta.url).resolve(`uplot/dist/${name}`), "utf8")

export const renderPage = async (runs: ReadonlyArray<RunView>, isLive: boolean): Promise<string> => {
  const parts = Object.entries(pageParts).map(([name, part]) => `${name}: ${String(part)}`)
  // HTML reads every line ending as a line feed, which would change the script's hash.
  const script =
    `${await chartFile("uPlot.iife.min.js")}\n;(${String(main)})(uPlot, {${parts.join(",\n")}})`.replaceAll(
      /\r\n?/g,
      "\n"
    )
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>effect-grpo report</title>
<style>${await chartFile("uPlot.min.css")}${style}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="runs" type="application/json"${isLive ? ` data-live-since="${Date.now()}"` : ""}>${JSON.stringify(runs).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`
}
