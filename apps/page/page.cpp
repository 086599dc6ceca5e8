#include "page/page.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/system.hpp"
#include "page/advice.hpp"
#include "page/escape.hpp"
#include "page/png.hpp"
#include "page/style.hpp"
#include "wording.hpp"

namespace corbel::cli {
namespace {

using system::format_bytes;

constexpr std::size_t most_table_rows = 32;
constexpr std::size_t most_comments = 200;
constexpr std::size_t longest_comment = 400;

/// Such as "12.3 Gflop".
std::string format_flops(double flops) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 0;
  for (; flops >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) flops /= 1000;
  return fmt::format("{:.3g} {}flop", flops, prefixes[prefix]);
}

/// Escapes, and sets as code what backquotes enclose.
std::string with_code(std::string_view text) {
  std::string html;
  bool in_code = false;
  for (const char c : escaped(text)) {
    if (c == '`') html += (in_code = !in_code) ? "<code>" : "</code>";
    if (c != '`') html += c;
  }
  return in_code ? html + "</code>" : html;
}

std::string section(std::string_view heading, std::string_view body) {
  return fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", heading, body);
}

std::string key_figures(const Report& report) {
  const auto figure = [](const char* name, const std::string& value, const std::string& note) {
    return fmt::format("<div class=\"card\"><dt>{}</dt><dd>{}<small>{}</small></dd></div>\n", name,
                       value, note);
  };
  const auto per = [](std::int64_t count, std::int64_t unit) {
    return static_cast<double>(count) / static_cast<double>(std::max<std::int64_t>(unit, 1));
  };
  const bool is_lu = report.kind == Kind::general;
  const std::int64_t both_triangles = 2 * report.factor_nonzeros - report.n;
  return "<dl class=\"figures\">\n" +
         figure("Rows", grouped(report.n),
                fmt::format("{:.1f} entries a row", per(report.nonzeros, report.n))) +
         figure("Nonzeros of L", grouped(report.factor_nonzeros),
                fmt::format("L and {} hold {:.1f} times A", is_lu ? "U" : "Lᵀ",
                            per(both_triangles, report.nonzeros))) +
         figure("Work", format_flops(report.factor_flops), "for one factorization") +
         figure(
             "Memory", format_bytes(static_cast<double>(report.predicted_bytes)),
             fmt::format("at the peak, on the {}", report.device == Device::gpu ? "GPU" : "CPU")) +
         "</dl>\n";
}

std::string pictures(const Report& report, const Survey& survey) {
  const Pictures& drawn = survey.pictures;
  const auto figure = [](const std::string& png, const char* name, const std::string& note) {
    return fmt::format(
        "<figure><img alt=\"The pattern of: {0}\" src=\"{1}\">\n"
        "<figcaption><h3>{0}</h3><small>{2}</small></figcaption></figure>\n",
        name, data_url(png), note);
  };
  const std::string scale = report.n == drawn.cells
                                ? "Each square is one entry."
                                : fmt::format(
                                      "A dot covers about {0} x {0} places; the fuller, the "
                                      "stronger. The majority colours it.",
                                      grouped((report.n + drawn.cells / 2) / drawn.cells));
  return section(
      "Patterns",
      fmt::format("<p class=\"soft\"><span class=\"key entry\"></span>Entries of A &nbsp; <span "
                  "class=\"key fill\"></span>Fill &nbsp; {}</p>\n<div class=\"pictures\">\n",
                  scale) +
          figure(drawn.given, "The matrix", "as it was given") +
          figure(drawn.reordered, "Reordered", fmt::format("by {}", describe(report.ordering))) +
          figure(
              drawn.factor, report.kind == Kind::general ? "The factors L and U" : "The factor L",
              drawn.is_sampled ? "before pivoting, from a sample of its rows" : "before pivoting") +
          "</div>\n");
}

std::string advice_list(const Request& request, const Outcome& outcome, const Survey& survey) {
  std::string html;
  const auto add = [&](std::string_view heading, const std::string& text, bool is_urgent) {
    html += fmt::format("<div class=\"card advice{}\"><h3>{}</h3><p>{}</p></div>\n",
                        is_urgent ? " urgent" : "", heading, text);
  };
  for (const std::string& warning : outcome.warnings) add("Warning", escaped(warning), true);
  for (const Advice& advice : advise(request, *outcome.report, survey)) {
    add(escaped(advice.heading), with_code(advice.text), advice.is_urgent);
  }
  return section("Advice", html);
}

/// Update blocks live only until the next level has taken them, so they do not add up.
void merge(Level& into, const Level& level) {
  into.fronts += level.fronts;
  into.largest_front = std::max(into.largest_front, level.largest_front);
  into.flops += level.flops;
  into.factor_bytes += level.factor_bytes;
  into.update_bytes = std::max(into.update_bytes, level.update_bytes);
}

/// With `longest`, the amounts get bars, on that scale.
std::string level_row(const std::string& name, const Level& level, const Level* longest) {
  const auto amount = [&](const std::string& text, double Level::*field, const char* ink) {
    const std::string bar = longest == nullptr || level.*field == 0
                                ? ""
                                : fmt::format("<div class=\"{}\" style=\"width:{:.1f}%\"></div>",
                                              ink, 100 * level.*field / longest->*field);
    return fmt::format("<td class=\"amount\">{}</td><td class=\"bar\">{}</td>", text, bar);
  };
  return fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td>{}{}{}</tr>\n", name,
                     grouped(level.fronts), grouped(level.largest_front),
                     amount(format_flops(level.flops), &Level::flops, "entry"),
                     amount(format_bytes(level.factor_bytes), &Level::factor_bytes, "fill"),
                     amount(format_bytes(level.update_bytes), &Level::update_bytes, "update"));
}

std::string level_table(const std::vector<Level>& levels) {
  const std::size_t span = (levels.size() + most_table_rows - 1) / most_table_rows;
  std::vector<Level> rows((levels.size() + span - 1) / span);
  for (std::size_t k = 0; k < levels.size(); ++k) merge(rows[k / span], levels[k]);
  Level total;
  Level longest;
  for (const Level& row : rows) {
    merge(total, row);
    longest.flops = std::max(longest.flops, row.flops);
    longest.factor_bytes = longest.update_bytes =
        std::max({longest.factor_bytes, row.factor_bytes, row.update_bytes});
  }
  std::string body;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto first = static_cast<std::int64_t>(k * span);
    const auto last = static_cast<std::int64_t>(std::min((k + 1) * span, levels.size()) - 1);
    body +=
        level_row(grouped(first) + (last > first ? "–" + grouped(last) : ""), rows[k], &longest);
  }
  return section(
      "Work and memory by level of the tree",
      fmt::format(
          "<p class=\"soft\">Level 0 is the root, which is factored last. The fronts of a level do "
          "not depend on one another. Factors stay, but update blocks last only until the level "
          "above has taken them, so their figure for several levels is the largest. The zeros that "
          "pad fronts are counted "
          "here.</p>\n<div class=\"card scroll\"><table>\n<thead><tr><th>Level</th><th>Fronts</th>"
          "<th>Largest</th><th colspan=\"2\">Work</th><th colspan=\"2\">Factors</th><th "
          "colspan=\"2\">Update blocks</th></tr></thead>\n<tbody>\n{}</tbody>\n<tfoot>{}</tfoot>\n"
          "</table></div>\n",
          body, level_row("All", total, nullptr)));
}

std::string details(const Request& request, const Outcome& outcome, const Traits& traits) {
  const Report& report = *outcome.report;
  std::string html;
  const auto fact = [&](const char* name, const std::string& value) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", name, escaped(value));
  };
  fact("Method",
       fmt::format("{}, in {} precision", describe(report.kind, request.options.kind != Kind::spd),
                   to_string(arithmetic_used(request, report))));
  fact("Bandwidth as given", grouped(traits.bandwidth));
  fact("Entries with a mirror image",
       fmt::format("{:g}%", std::floor(1000 * traits.mirrored_share) / 10));
  fact("Magnitudes", fmt::format("{:.3g} to {:.3g}", traits.smallest, traits.largest));
  fact("Zeros on the diagonal", grouped(traits.zero_diagonals));
  fact("Stored zeros", grouped(traits.stored_zeros));
  fact("Time", fmt::format("read {}, analysis {}", duration(outcome.read_seconds),
                           duration(report.seconds.analysis)));
  fact("Device", fmt::format("{} ({})", to_string(report.device), report.device_name));
  fact("Why that device", report.device_reason);
  return section("Details", "<dl class=\"card facts\">\n" + html + "</dl>\n");
}

std::string comments(const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text;
  for (std::size_t k = 0; k < std::min(lines.size(), most_comments); ++k) {
    text += escaped(lines[k].substr(0, longest_comment));
    text += lines[k].size() > longest_comment ? "…\n" : "\n";
  }
  if (lines.size() > most_comments) text += "…\n";
  return section("Comments in the file", "<pre class=\"card\">" + text + "</pre>\n");
}

}  // namespace

std::string html_page(const Request& request, const Outcome& outcome, const Survey& survey) {
  const Report& report = *outcome.report;
  std::string body = key_figures(report);
  if (report.n > 0) {
    body += pictures(report, survey) + advice_list(request, outcome, survey) +
            level_table(survey.levels) + details(request, outcome, survey.traits);
  }
  // The folders are the writer's business, and a page is made to be passed on.
  const std::string name = escaped(request.matrix.substr(request.matrix.rfind('/') + 1));
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0} · Corbel</title>
<style>:root {{ --entry: #{1:06x}; --fill: #{2:06x}; }}{3}</style>
</head>
<body>
<header><h1>{0}</h1><p>{4}</p></header>
<main>
{5}{6}</main>
<footer>Written by corbel {7} from an analysis alone: nothing was factored.</footer>
</body>
</html>
)",
      name, entry_colour, fill_colour, style_sheet, describe(*outcome.shape), body,
      comments(outcome.comments), CORBEL_VERSION);
}

}  // namespace corbel::cli
