export const style = /* css */ `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b1f24; --muted: #5b6470; --line: #e1e4e9;
  --good: #17753a; --bad: #c22f2f; --tint: #eaf1fd; --shade: 245 150 30;
  --series-0: #2563d9; --series-1: #d9730d; --series-2: #17935c; --series-3: #b23fb0; --series-4: #cf3440; --series-5: #6b7280;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111419; --card: #1a1e25; --text: #e4e7eb; --muted: #9aa3af; --line: #2d333c;
    --good: #5fd08a; --bad: #ff8585; --tint: #1d2a41; --shade: 190 95 0;
    --series-0: #6ea4ff; --series-1: #f5a54a; --series-2: #4fcf97; --series-3: #dd8bdb; --series-4: #ff7b85; --series-5: #a8b0bb;
  }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif }
main { max-width: 1500px; margin: auto; padding: 24px }
h1 { margin: 0; font-size: 24px }
h2 { margin: 32px 0 10px; font-size: 17px }
h3 { margin: 0 0 4px; font-size: 14px }
p, h1 { overflow-wrap: anywhere }
p { margin: 4px 0 8px }
.muted, .role { color: var(--muted) }
.good { color: var(--good) }
.bad { color: var(--bad) }
.card, .scroll { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.card { padding: 12px }
#warnings ul { margin: 0; padding-left: 32px; max-height: 340px; overflow: auto; overflow-wrap: anywhere; border-left: 4px solid var(--series-1) }
.follow { float: right }
.notice { padding: 8px 12px; border-radius: 8px; background: var(--tint) }

.charts { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)) }
.chart { min-width: 0; overflow: hidden }
.uplot { font-family: inherit }
.u-legend { font-size: 12px; text-align: left }
.u-legend th { font-weight: 400; color: var(--muted) }
.u-legend .u-series:first-child { float: right }
.u-inline tr { margin-right: 6px }
.u-legend svg { width: 24px; height: 8px; margin-right: 4px; stroke-width: 2 }
.u-over { cursor: pointer }
.u-select { background: rgb(128 128 128 / 20%) }

.scroll { max-height: 340px; overflow: auto }
.scroll table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
.scroll th, .scroll td { padding: 5px 12px; text-align: left; border-bottom: 1px solid var(--line) }
.scroll tr:last-child td { border: 0 }
.scroll th { position: sticky; top: 0; background: var(--card); color: var(--muted); font-weight: 500 }
.rate { display: flex; gap: 10px; align-items: center; white-space: nowrap }
.rate b { width: 3.2em; white-space: nowrap; text-align: right }
.bar { flex: 0 0 160px; height: 8px; border-radius: 4px; background: var(--line); overflow: hidden }
.bar i { display: block; height: 100%; background: var(--series-0) }

button, select, input { font: inherit; color: inherit; padding: 4px 10px; background: var(--card); border: 1px solid var(--line); border-radius: 6px }
button { cursor: pointer }
button[aria-disabled=true] { opacity: 0.45; cursor: default }
button[aria-pressed=true]::before { content: "✓ " }
button[aria-current=true]::before { content: "▸ " }
td button { padding: 0; border: 0; background: none; color: var(--series-0); text-align: left; text-decoration: underline; scroll-margin-top: 36px }
tr:has([aria-current=true], [aria-pressed=true]) { background: var(--tint) }
.tally { margin-bottom: 12px }
.tally td:first-child, .list td:last-child, #settings td + td { overflow-wrap: anywhere }
.filters { display: flex; flex-wrap: wrap; gap: 8px 12px; align-items: center; margin: 10px 0 }
.filters h3 { margin: 0 }
.filters select, .filters input { margin-left: 6px; max-width: 60vw }
.step-field input, .task-field input { width: 7em }

.pairs { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; align-items: start; max-height: 85vh; overflow: auto }
.pairs .episode { max-width: none }
#pairs h3 { margin: 14px 0 8px }
.chosen { border: 2px solid var(--series-0) }
.group { display: flex; gap: 12px; align-items: flex-start; overflow-x: auto; padding-bottom: 8px }
.episode { flex: 1 0 280px; min-width: 0; max-width: 720px }
.episode p, .role { font-size: 12px }
.title, .scores { display: flex; justify-content: space-between; margin-bottom: 8px }
.ending { padding: 1px 8px; border: 1px solid var(--line); border-radius: 10px; font-size: 12px }
.strip { display: flex; height: 8px; border-radius: 4px; overflow: hidden; background: var(--line) }
.strip .trained, .strip .sampled { min-width: 2px }
.strip .trained { background: var(--series-0) }
.strip .sampled { background: var(--muted) }
.message { margin-top: 6px; padding: 4px 8px; border-left: 3px solid var(--line) }
.message.trained { border-color: var(--series-0); background: var(--tint) }
.message.sampled { border-color: var(--muted) }
pre { margin: 2px 0; max-height: 16em; overflow-y: auto; white-space: pre-wrap; overflow-wrap: anywhere; font: 12px/1.4 ui-monospace, monospace }
.call { font-weight: 600 }
.message.error { border-color: var(--bad) }
pre.tokens { max-height: 70vh }
.context { color: var(--muted) }
.token { background: rgb(var(--shade) / calc(0.08 + 0.7 * var(--surprise))); text-decoration: underline; box-shadow: inset -1px 0 var(--card) }
.unlikely { font-weight: 700 }

@media (max-width: 720px) {
  main { padding: 12px }
  .scroll { max-height: 60vh }
  .scroll thead { display: none }
  .scroll table, .scroll tbody { display: block }
  .scroll tr { display: flex; flex-wrap: wrap; gap: 2px 16px; padding: 6px 12px; border-bottom: 1px solid var(--line) }
  .scroll td { min-width: 0; padding: 0; border: 0; overflow-wrap: anywhere }
  .scroll td:first-child { flex-basis: 100%; font-weight: 600 }
  .scroll td:empty { display: none }
  .scroll td + td::before { content: attr(data-head) " "; color: var(--muted) }
  .rate { flex-wrap: wrap; white-space: normal }
  .bar { flex-basis: 60px }
  .pairs { grid-template-columns: 1fr }
}
`
