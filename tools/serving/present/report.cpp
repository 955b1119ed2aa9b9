#include "serving/present/report.hpp"

#include <fmt/format.h>

#include "io/output/html_page.hpp"
#include "io/output/human.hpp"

namespace hccl_diag::serving {
namespace {

constexpr chart::Size curve_size{.height = 280};
constexpr std::size_t most_pictures_in_report = 12;
constexpr std::size_t most_unfinished_in_report = 1000;

std::string report_subtitle(const Recording& recording, const TimeZone& zone) {
  if (recording.events.empty()) return "Operator data only: the input has no service events";
  return fmt::format("{} from {}, {} to {} ({})", counted(recording.events.size(), "event"),
                     counted(recording.processes.size(), "process", "processes"),
                     zone.at(recording.events.front().wall_time.start).to_seconds(),
                     zone.at(recording.events.back().wall_time.end).to_seconds(), zone.name());
}

void add_overview(const Summary& summary, HtmlPage& page) {
  std::vector<std::pair<std::string, std::string>> facts;
  if (summary.request_count != 0) {
    facts.emplace_back("Requests finished", fmt::format("{} of {}", format_count(summary.finished_count),
                                                        format_count(summary.request_count)));
  }
  for (const auto& [label, milliseconds] :
       {std::pair("Median TTFT", summary.time_to_first_token), std::pair("Median TPOT", summary.time_per_output_token),
        std::pair("Median queue wait", summary.queue_wait)}) {
    if (milliseconds.count != 0) facts.emplace_back(label, format_duration(milliseconds.p50 * 1e6));
  }
  if (summary.tokens_per_second.count != 0) {
    facts.emplace_back("Mean throughput", fmt::format("{:.1f} tokens/s", summary.tokens_per_second.mean));
  }
  if (!facts.empty()) page.facts(facts);
  for (const Table& table : {latency_table(summary), span_table(summary)}) {
    if (!table.empty()) page.table(table);
  }
}

void add_slowest_requests(const Analysis& analysis, const Summary& summary, HtmlPage& page) {
  if (summary.slowest.empty()) return;
  page.section("Slowest requests");
  const int height = 130 + 26 * static_cast<int>(summary.slowest.size());
  page.figure(chart::to_svg(slowest_request_chart(analysis, summary), {.height = height}));
  page.table(slowest_request_table(analysis, summary, summary.slowest.size()), "slowest");
  page.note(
      "Front end is the time before a request first reaches a queue. Queued includes preemption and swapping. Between "
      "batches it was admitted but in no batch, as while other requests' prefills ran. Response follows its last "
      "batch.");
}

void add_unfinished_requests(const Analysis& analysis, HtmlPage& page) {
  const Table table = unfinished_request_table(analysis, most_unfinished_in_report);
  if (table.empty()) return;
  page.section("Unfinished requests");
  page.table(table, "unfinished");
  page.note(fmt::format(
      "The oldest come first, and at most {} are listed. One that has long been silent may be stuck or dropped.",
      format_count(most_unfinished_in_report)));
}

void add_curves(std::string_view heading, std::vector<chart::Lines> curves, HtmlPage& page) {
  if (!curves.empty()) page.section(heading);
  for (chart::Lines& curve : curves) page.figure(chart::to_svg(std::move(curve), curve_size));
}

void add_pictures(const std::vector<Picture>& pictures, HtmlPage& page) {
  if (!pictures.empty()) page.section("Experts");
  for (const Picture& picture : std::span(pictures).first(std::min(pictures.size(), most_pictures_in_report))) {
    page.figure(chart::to_svg(picture.chart, {.height = std::min(picture.size.height, 700)}));
  }
  if (pictures.size() > most_pictures_in_report) {
    page.note(fmt::format("All {} pictures lie beside this page as PNG files.", pictures.size()));
  }
}

}  // namespace

std::string report_page(const Analysis& analysis, const Summary& summary, const std::vector<Picture>& pictures,
                        const std::vector<std::string>& skipped, const TimeZone& zone) {
  HtmlPage page("Serving profile", report_subtitle(analysis.recording, zone));
  if (!skipped.empty()) {
    page.verdict(Tone::warning, "Some of the input could not be read, and is missing from this page");
    page.list(skipped);
  }
  for (const std::string& note : caveats(analysis, summary)) page.verdict(Tone::warning, note);
  if (!analysis.recording.events.empty()) {
    add_overview(summary, page);
    add_unfinished_requests(analysis, page);
    add_slowest_requests(analysis, summary, page);
    ServiceCharts charts = service_charts(analysis, summary);
    add_curves("Latency", std::move(charts.latency), page);
    add_curves("Speed", std::move(charts.speed), page);
    add_curves("Scheduler", std::move(charts.scheduler), page);
  }
  add_pictures(pictures, page);
  return page.html();
}

}  // namespace hccl_diag::serving
