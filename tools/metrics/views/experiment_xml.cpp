#include "metrics/views/experiment_xml.hpp"

#include <fmt/format.h>

#include "io/output/html_page.hpp"
#include "metrics/views/value_text.hpp"

namespace hccl_diag::metrics {
namespace {

void write_attribute(Sink& out, std::string_view name, std::string_view text) {
  out.write(fmt::format(" {}=\"{}\"", name, escape_html(text)));
}

void write_configuration(const MetricView& view, Sink& out) {
  out.write(fmt::format("<CONFIG>\n<TITLE name=\"{}\"/>\n<METRICS>\n", escape_html(view.title())));
  std::size_t position = 0;
  for (const Metric& metric : view.config().metrics) {
    const auto* from_file = std::get_if<FileMetric>(&metric.source);
    out.write(fmt::format("<METRIC shortName=\"{}\"", position++));
    write_attribute(out, "nativeName", from_file != nullptr ? from_file->select : "");
    write_attribute(out, "displayName", metric.heading);
    out.write(fmt::format(" display=\"{}\" percent=\"{}\"/>\n", metric.displayed, metric.percent));
  }
  out.write("</METRICS>\n</CONFIG>\n");
}

void write_start_tag(const MetricView& view, const Scope& scope, std::size_t id, Sink& out) {
  const auto write_count = [&](std::string_view opening, std::size_t number) {
    out.write(opening);
    write_number(out, number);
    out.put('"');
  };
  const ScopeKind kind = scope.kind;
  out.put('<');
  out.write(tag_of(kind));
  write_count(" id=\"", id);
  if (kind == ScopeKind::program) write_attribute(out, "version", "4.5");
  if (kind == ScopeKind::inlined) write_attribute(out, "f", view.name(scope.file));
  if (kind != ScopeKind::loop && kind != ScopeKind::statement) write_attribute(out, "n", view.name(scope.name));
  if (kind == ScopeKind::procedure) write_attribute(out, "ln", view.name(scope.link_name));
  if (kind >= ScopeKind::procedure && kind != ScopeKind::group) {
    write_count(" b=\"", scope.lines.first);
    write_count(" e=\"", scope.lines.last);
  }
  out.put('>');
}

}  // namespace

void write_experiment_xml(const MetricView& view, Sink& out) {
  out.write("<HPCVIEWER>\n");
  write_configuration(view, out);
  out.write("<SCOPETREE>\n");

  std::vector<std::string> value_openings;
  for (std::size_t metric = 0; metric < view.config().metrics.size(); ++metric) {
    value_openings.push_back(fmt::format("<M n=\"{}\" v=\"", metric));
  }
  std::vector<const MetricView::Row*> open;
  std::size_t written = 0;
  for (const MetricView::Row& row : view.rows()) {
    write_start_tag(view, view.scope(row), written++, out);
    const std::span<const double> values = view.values(row);
    for (std::size_t metric = 0; metric < values.size(); ++metric) {
      if (std::isnan(values[metric])) continue;
      out.write(value_openings[metric]);
      write_exact(out, values[metric]);
      out.write("\"/>");
    }
    if (row.end != written) out.put('\n');
    for (open.push_back(&row); !open.empty() && open.back()->end == written; open.pop_back()) {
      out.write("</");
      out.write(tag_of(view.scope(*open.back()).kind));
      out.write(">\n");
    }
  }
  out.write("</SCOPETREE>\n</HPCVIEWER>\n");
}

}  // namespace hccl_diag::metrics
