#include "metrics/views/tree_page.hpp"

#include <fmt/format.h>

#include <map>

#include "io/input/file.hpp"
#include "io/output/html_page.hpp"
#include "io/output/human.hpp"
#include "io/output/json_writer.hpp"
#include "metrics/views/value_text.hpp"

namespace hccl_diag::metrics {
namespace {

constexpr std::uint64_t max_source_bytes = 4 * mebibyte;
constexpr std::uint64_t max_bytes_of_sources = 64 * mebibyte;

constexpr std::string_view tree_page_css =
#include "embedded/tree_page.css.inc"
    ;
constexpr std::string_view tree_page_js =
#include "embedded/tree_page.js.inc"
    ;

constexpr std::string_view tree_html = R"(<div id="controls">
<button id="hot-path">Open the hot path</button><button id="fold-all">Fold all</button>
<label><input type="checkbox" id="flat"> Lines only</label>
<span class="note">Click a heading to sort, and a scope to see its source.</span></div>
<div id="panes">
<div class="scroll" id="tree"><table class="metrics"><thead><tr></tr></thead><tbody></tbody></table></div>
<div class="scroll" id="source"><h3 id="source-name"></h3><table><tbody></tbody></table></div>
</div>
)";

/// Six numbers for each row: its kind, its descendants, its name, its file, its first line and how many lines follow
/// that. Returns the names used.
std::map<NameId, std::string_view> write_scopes(const MetricView& view, JsonWriter& json) {
  std::map<NameId, std::string_view> names = {{0, ""}};
  std::size_t next_row = 0;
  json.begin_array("scopes");
  for (const MetricView::Row& row : view.rows()) {
    const Scope& scope = view.scope(row);
    json.value(static_cast<int>(scope.kind)).value(row.end - ++next_row).value(scope.name).value(scope.file);
    json.value(scope.lines.first).value(scope.lines.last - scope.lines.first);
    if (scope.kind == ScopeKind::statement) continue;  // Its file is its parent's.
    for (const NameId name : {scope.name, scope.file}) names.try_emplace(name, view.name(name));
  }
  json.end_array();
  return names;
}

void write_sources(const MetricView& view, JsonWriter& json, const WarningSink& warn) {
  std::uint64_t included = 0;
  json.begin_object("sources");
  for (const NameId source : view.sources()) {
    if (included > max_bytes_of_sources) {
      warn(fmt::format("the page holds only the first {} of sources", format_bytes(max_bytes_of_sources)));
      break;
    }
    try {
      const std::string text = read_text(view.name(source), max_source_bytes);
      json.member(std::to_string(source), text);
      included += text.size();
    } catch (const Error& error) {
      warn(fmt::format("{}; it is left out of the page", error.what()));
    }
  }
  json.end_object();
}

void write_page_data(const MetricView& view, Sink& out, const WarningSink& warn) {
  const Config& config = view.config();
  const std::vector<std::size_t> displayed = config.displayed_metrics();
  JsonWriter json(out);
  json.begin_object().member("tags", scope_tags).begin_array("metrics");
  for (const std::size_t metric : displayed) {
    json.begin_object()
        .member("heading", config.metrics[metric].heading)
        .member("percent", config.metrics[metric].percent);
    json.member("sorts", metric == config.sorting_metric()).end_object();
  }
  json.end_array().begin_array("values");
  for (const MetricView::Row& row : view.rows()) {
    for (const std::size_t metric : displayed) {
      const double value = view.values(row)[metric];
      std::isnan(value) ? json.begin_value().write("null") : write_exact(json.begin_value(), value);
    }
  }
  const std::map<NameId, std::string_view> names = write_scopes(view, json.end_array());
  json.begin_object("names");
  for (const auto& [id, name] : names) json.member(std::to_string(id), name);
  write_sources(view, json.end_object(), warn);
  json.end_object();
}

}  // namespace

void write_tree_page(const MetricView& view, Sink& out, const WarningSink& warn) {
  HtmlPage page(view.title(), counted(view.rows().size(), "scope"));
  for (const std::string& remark : view.config().remarks) page.note(remark);
  page.raw(tree_html);
  page.style(tree_page_css);
  page.script(tree_page_js);
  page.write_with_data(out, "metrics", [&](Sink& data) { write_page_data(view, data, warn); });
}

}  // namespace hccl_diag::metrics
