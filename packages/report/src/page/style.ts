export const style = /* css */ `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1b1f24; --muted: #5b6470; --line: #e1e4e9;
  --good: #17753a; --bad: #c22f2f; --tint: #eaf1fd;
  --series-0: #2563d9; --series-1: #d9730d; --series-2: #17935c; --series-3: #b23fb0; --series-4: #cf3440; --series-5: #6b7280;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111419; --card: #1a1e25; --text: #e4e7eb; --muted: #9aa3af; --line: #2d333c;
    --good: #5fd08a; --bad: #ff8585; --tint: #1d2a41;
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
.notice { padding: 8px 12px; border-radius: 8px; background: var(--tint) }

.charts { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)) }
.chart { min-width: 0; overflow: hidden }
.uplot { font-family: inherit }
.u-legend { font-size: 12px; text-align: left }
.u-legend th { font-weight: 400; color: var(--muted) }
.u-legend .u-series:first-child { float: right }
.u-inline tr { margin-right: 6px }
.u-legend .u-marker { width: 14px; height: 0; border-width: 2px 0 0 !important }
.u-select { background: rgb(128 128 128 / 20%) }

.scroll { max-height: 340px; overflow: auto }
.scroll table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
.scroll th, .scroll td { padding: 5px 12px; text-align: left; border-bottom: 1px solid var(--line) }
.scroll tr:last-child td { border: 0 }
.scroll th { position: sticky; top: 0; background: var(--card); color: var(--muted); font-weight: 500 }
.rate { display: flex; gap: 10px; align-items: center; white-space: nowrap }
.rate b { width: 3em; text-align: right }
.bar { flex: 0 0 160px; height: 8px; border-radius: 4px; background: var(--line); overflow: hidden }
.bar i { display: block; height: 100%; background: var(--series-0) }

button, select { font: inherit; color: inherit; padding: 4px 10px; background: var(--card); border: 1px solid var(--line); border-radius: 6px }
button { cursor: pointer }
button:disabled { opacity: 0.45; cursor: default }
button.link { padding: 0; border: 0; background: none; color: var(--series-0); white-space: nowrap }
.filters { display: flex; flex-wrap: wrap; gap: 8px 12px; align-items: center; margin-bottom: 14px }
label select { margin-left: 6px }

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
`
