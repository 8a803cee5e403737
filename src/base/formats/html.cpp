#include "base/formats/html.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/utf8.hpp"
#include "base/formats/human.hpp"

namespace joulepod::html {
namespace {

constexpr std::string_view style = R"css(
:root { color-scheme: light dark; --page: #f5f6f4; --panel: #fff; --ink: #17211d; --soft: #59665f;
  --line: #dfe4e0; --a: #0c7f5f; --b: #c06a12; --c: #2f6fc0; --d: #9449ad; --muted: #8b9892; }
@media (prefers-color-scheme: dark) { :root { --page: #101513; --panel: #19201d; --ink: #e7eeea;
  --soft: #9eaca5; --line: #2e3934; --a: #3fc79b; --b: #eba14e; --c: #76adf2; --d: #cf93e3;
  --muted: #71807a; } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, "Segoe UI", "Liberation Sans", sans-serif; }
main { max-width: 1000px; margin: 0 auto; padding: 32px 16px 48px; }
h1, p, li, h3 { overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 28px; line-height: 1.2; }
h2 { margin: 0 0 12px; font-size: 18px; }
h3 { margin: 16px 0 8px; font-size: 15px; }
p { margin: 6px 0; }
.lead { margin: 16px 0 4px; font-size: 19px; }
.soft { color: var(--soft); }
section, .card { background: var(--panel); border: 1px solid var(--line); border-radius: 10px; }
section { margin-top: 16px; padding: 20px; break-inside: avoid; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; margin-top: 20px; }
.card { padding: 12px 16px; }
.card b { display: block; font-size: 24px; }
.card span { display: block; color: var(--soft); font-size: 13px; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(380px, 100%), 1fr)); gap: 0 32px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { color: var(--soft); font-size: 13px; font-weight: 600; }
td:first-child, .r { white-space: nowrap; }
.r { text-align: right; }
.marked { color: var(--a); font-weight: 600; }
.map td { border: 2px solid var(--panel); text-align: center; font-size: 13px; }
.map th { border: 0; text-align: center; }
.map .struck { font-style: italic;
  background-image: repeating-linear-gradient(135deg, transparent 0 5px, #8888 5px 6px); }
.bars { display: grid; grid-template-columns: auto minmax(24px, 1fr) auto auto; gap: 4px 10px;
  align-items: center; font-size: 14px; font-variant-numeric: tabular-nums; }
.bars i { display: block; height: 12px; min-width: 2px; border-radius: 3px; background: currentColor; }
.a { color: var(--a); } .b { color: var(--b); } .muted { color: var(--muted); }
.c { color: var(--c); } .d { color: var(--d); }
pre { margin: 8px 0; padding: 12px; overflow-x: auto; background: var(--page); border-radius: 6px; font-size: 13px; }
ul { margin: 12px 0 0; padding-left: 20px; }
svg { display: block; width: 100%; min-width: 620px; font-size: 13px; }
svg text { fill: currentColor; }
svg .axis { color: var(--soft); }
svg .grid { stroke: var(--line); }
.legend span { margin-right: 16px; font-size: 14px; white-space: nowrap; }
.legend i { display: inline-block; width: 12px; height: 12px; margin-right: 6px; border-radius: 3px; background: currentColor; }
)css";

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : printable_lines(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return escaped;
}

std::string element(std::string_view tag, std::string_view text, std::string_view css_class) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class),
                     escape(text));
}

std::string table(const Sheet& sheet) {
  const auto row_of = [&](const std::vector<std::string>& cells, std::string_view tag,
                          bool marked) {
    std::string row = marked ? "<tr class=\"marked\">" : "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i)
      row += element(tag, cells[i], sheet.align[i] == 'r' ? "r" : "");
    return row + "</tr>\n";
  };
  std::string rows = sheet.header.empty() ? "" : row_of(sheet.header, "th", false);
  for (int i = 0; i < std::ssize(sheet.rows); ++i)
    rows += row_of(sheet.rows[i], "td", i == sheet.marked_row);
  return fmt::format("<div class=\"scroll\"><table>\n{}</table></div>\n", rows);
}

std::string list(const std::vector<std::string>& items) {
  std::string body;
  for (const std::string& item : items) body += element("li", item) + '\n';
  return items.empty() ? "" : fmt::format("<ul>\n{}</ul>\n", body);
}

std::string section(std::string_view title, std::string_view body_html) {
  return fmt::format("<section>\n{}\n{}</section>\n", element("h2", title), body_html);
}

std::string cards(const std::vector<Card>& items) {
  std::string body;
  for (const Card& card : items) {
    body += fmt::format("<div class=\"card\">{}{}{}</div>\n", element("span", card.label),
                        element("b", card.value), element("span", card.detail));
  }
  return fmt::format("<div class=\"cards\">\n{}</div>\n", body);
}

std::string bars(const std::vector<Bar>& items) {
  double sum = 0;
  double largest = 0;
  for (const Bar& bar : items) {
    sum += bar.size;
    largest = std::max(largest, bar.size);
  }
  std::string body;
  for (const Bar& bar : items) {
    if (bar.size <= sum / 2000) continue;
    body += fmt::format("{}<span><i class=\"{}\" style=\"width:{:.1f}%\"></i></span>{}{}\n",
                        element("span", bar.label), bar.tone, 100 * bar.size / largest,
                        element("span", bar.value, "r"),
                        element("span", format_share(bar.size / sum), "r soft"));
  }
  return fmt::format("<div class=\"bars\">\n{}</div>\n", body);
}

std::string page(std::string_view title, std::string_view body_html) {
  return fmt::format(R"html(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}
<style>{}</style>
</head>
<body><main>
{}</main></body>
</html>
)html",
                     element("title", title), style, body_html);
}

}  // namespace joulepod::html
