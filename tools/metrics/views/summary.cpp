#include "metrics/views/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <queue>

#include "io/output/human.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/table.hpp"
#include "io/output/utf8.hpp"
#include "metrics/views/value_text.hpp"

namespace hccl_diag::metrics {
namespace {

constexpr std::size_t top_lines_shown = 5;
constexpr std::size_t label_columns = 64;

/// Orders rows by the sorting metric, and equal ones as the tree does.
auto ranks_higher(const MetricView& view) {
  return [&view, metric = view.config().sorting_metric()](std::size_t one, std::size_t other) {
    const auto key = [&](std::size_t row) { return sort_key(view.values(view.rows()[row])[metric]); };
    return std::pair(key(one), other) > std::pair(key(other), one);
  };
}

std::vector<std::size_t> top_rows(const MetricView& view, std::size_t top) {
  const auto ranks_lower = [higher = ranks_higher(view)](std::size_t one, std::size_t other) {
    return higher(other, one);
  };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(ranks_lower)> reachable(ranks_lower, {0});
  std::vector<std::size_t> chosen;
  while (!reachable.empty() && chosen.size() < top) {
    const std::size_t row = chosen.emplace_back(reachable.top());
    reachable.pop();
    for (std::size_t child = row + 1; child < view.rows()[row].end; child = view.rows()[child].end)
      reachable.push(child);
  }
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

std::vector<std::size_t> top_lines(const MetricView& view) {
  std::vector<std::size_t> lines;
  for (std::size_t row = 0; row < view.rows().size(); ++row) {
    if (view.scope(view.rows()[row]).kind == ScopeKind::statement) lines.push_back(row);
  }
  const auto last = lines.begin() + static_cast<std::ptrdiff_t>(std::min(lines.size(), top_lines_shown));
  std::partial_sort(lines.begin(), last, lines.end(), ranks_higher(view));
  return {lines.begin(), last};
}

/// A long path keeps its end, and any other name its beginning.
std::string terminal_label(const MetricView& view, const MetricView::Row& row) {
  const Scope& scope = view.scope(row);
  std::string label = view.label(row);
  if (scope.kind <= ScopeKind::file && label.size() > label_columns) {
    const std::size_t cut = std::min(label.find('/', label.size() - label_columns + 8), label.rfind('/'));
    if (cut != std::string::npos) label = fmt::format("{} ...{}", tag_of(scope.kind), label.substr(cut));
  }
  return std::string(2 * row.depth, ' ') + shortened(label, label_columns);
}

std::string line_label(const MetricView& view, const MetricView::Row& row) {
  const Scope& scope = view.scope(row);
  return fmt::format("{}:{}", std::filesystem::path(view.name(scope.file)).filename().string(), scope.lines.first);
}

std::string table_text(const MetricView& view, std::string_view heading, const std::vector<std::size_t>& rows,
                       std::string (*label)(const MetricView&, const MetricView::Row&)) {
  const std::vector<Metric>& metrics = view.config().metrics;
  const std::vector<std::size_t> displayed = view.config().displayed_metrics();
  std::vector<std::string> headings = {std::string(heading)};
  for (const std::size_t metric : displayed) {
    headings.push_back(metrics[metric].heading);
    if (metrics[metric].percent) headings.emplace_back("%");
  }
  Table table(headings);
  for (const std::size_t index : rows) {
    const MetricView::Row& row = view.rows()[index];
    std::vector<Cell> cells = {label(view, row)};
    for (const std::size_t metric : displayed) {
      cells.emplace_back(short_value_text(view.values(row)[metric]), view.values(row)[metric]);
      if (metrics[metric].percent) cells.push_back(Cell::decimal(view.percent(row, metric) + 0.0, 2));
    }
    table.add_row(std::move(cells));
  }
  return table.text();
}

}  // namespace

std::string text_summary(const MetricView& view, std::size_t top) {
  const std::vector<std::size_t> rows = top_rows(view, top);
  const std::string& sorting = view.config().metrics[view.config().sorting_metric()].heading;
  std::string text = printable(fmt::format("{}: {} of {}, by {}\n", view.title(), format_count(rows.size()),
                                           counted(view.rows().size(), "scope"), sorting));
  for (const std::string& remark : view.config().remarks) text += printable(remark) + '\n';
  text += '\n' + table_text(view, "Scope", rows, terminal_label);
  if (const std::vector<std::size_t> lines = top_lines(view); !lines.empty()) {
    text += '\n' + table_text(view, "Top lines", lines, line_label);
  }
  return text;
}

void write_json_summary(const MetricView& view, std::size_t top, Sink& out) {
  const std::vector<Metric>& metrics = view.config().metrics;
  const std::vector<std::size_t> displayed = view.config().displayed_metrics();
  JsonWriter json(out, JsonStyle::indented);
  json.begin_object().member("title", view.title()).member("sorted_by", metrics[view.config().sorting_metric()].name);
  json.member("remarks", view.config().remarks).begin_array("metrics");
  for (const std::size_t metric : displayed) {
    json.begin_object()
        .member("name", metrics[metric].name)
        .member("display_name", metrics[metric].heading)
        .end_object();
  }
  json.end_array().begin_array("scopes");
  for (const std::size_t index : top_rows(view, top)) {
    const MetricView::Row& row = view.rows()[index];
    const Scope& scope = view.scope(row);
    json.begin_object().member("depth", row.depth).member("scope", view.label(row));
    if (scope.file != 0) json.member("file", view.name(scope.file));
    if (scope.lines.first != 0) json.member("line", scope.lines.first);
    json.begin_object("values");
    for (const std::size_t metric : displayed) json.member(metrics[metric].name, view.values(row)[metric] + 0.0);
    json.end_object().end_object();
  }
  json.end_array().end_object();
}

}  // namespace hccl_diag::metrics
