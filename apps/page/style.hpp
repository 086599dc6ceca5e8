// The page's style sheet. The page defines --entry and --fill, the inks of its pictures.
#pragma once

namespace corbel::cli {

inline constexpr const char* style_sheet = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1b2230; --soft: #5a6578;
  --rule: #dde1e8; --update: #1f9e89; --alarm: #c62f3b; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b2029; --text: #e6e9ef; --soft: #9aa5b8; --rule: #323a48;
    --alarm: #ff7b84; }
  :root img { background: none; filter: brightness(1.5); }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0 auto; padding: 28px 20px; max-width: 1046px; background: var(--page);
  color: var(--text); font: 15px/1.5 system-ui, "Liberation Sans", sans-serif;
  overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 28px; line-height: 1.25; }
h2 { margin: 32px 0 8px; font-size: 19px; }
h3 { margin: 0; font-size: 15px; }
p { margin: 0; }
header p, footer, dt, small, th, .soft { color: var(--soft); }
small { display: block; font-size: 13px; }
footer { margin-top: 32px; font-size: 13px; }
code, pre { font: 13px/1.5 ui-monospace, "Liberation Mono", monospace; }
code { padding: 1px 4px; border-radius: 3px; background: var(--page); }
pre { margin: 0; max-height: 26em; overflow: auto; white-space: pre-wrap; }
.card { padding: 12px 16px; border: 1px solid var(--rule); border-radius: 8px;
  background: var(--card); break-inside: avoid; }
.figures, .pictures, .facts { display: grid; gap: 12px 20px; margin: 0; }
.figures { margin-top: 20px; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); }
.figures dd { font-size: 24px; font-weight: 600; }
.figures small { font-weight: 400; }
.pictures, .facts { grid-template-columns: repeat(auto-fit, minmax(290px, 1fr)); }
dd, figure { margin: 0; }
img { display: block; margin-bottom: 6px; width: 100%; border: 1px solid var(--rule);
  background: var(--card); image-rendering: pixelated; }
h2 + p { margin-bottom: 10px; }
.key { display: inline-block; margin-right: 4px; width: 10px; height: 10px; border-radius: 2px; }
.advice { margin-top: 8px; border-left: 4px solid var(--entry); }
.advice.urgent { border-left-color: var(--alarm); }
.urgent h3 { color: var(--alarm); }
.scroll { overflow-x: auto; }
table { width: 100%; min-width: 780px; border-collapse: collapse; font-size: 13px;
  font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 1px 6px; text-align: right; }
th { padding-bottom: 4px; }
th[colspan] { padding-left: 24px; text-align: left; }
thead { border-bottom: 1px solid var(--rule); }
tfoot { border-top: 1px solid var(--rule); font-weight: 600; }
tbody tr:hover { background: var(--page); }
td.amount { padding-left: 24px; }
td.bar { width: 17%; }
.bar div { min-width: 1px; height: 11px; border-radius: 2px; }
.entry { background: var(--entry); }
.fill { background: var(--fill); }
.update { background: var(--update); }
)";

}  // namespace corbel::cli
