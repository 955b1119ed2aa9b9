#include <algorithm>
#include <memory>

#include "cli/command.hpp"
#include "formats/capture/capture_source.hpp"
#include "serving/parse.hpp"

namespace hccl_diag::cli {
namespace {

struct ServingArguments {
  serving::ParseOptions options;
  std::vector<std::string> formats = {"db", "csv", "json"};
  std::vector<std::string> spans;
  std::string log_level = "info";
  std::string time_zone{serving::TimeZone::default_name};
};

serving::ParseLog serving_log(std::string_view level) {
  const WarningSink silent = [](std::string_view) {};
  const bool warns = level == "debug" || level == "info" || level == "warning";
  return {.debug = level == "debug" ? print_warning : silent,
          .warning = warns ? print_warning : silent,
          .error = print_warning};
}

serving::CapturedRank as_captured_rank(const collectives::Job& job, const collectives::RankRecord& rank) {
  serving::CapturedRank captured{.host = rank.host, .pid = rank.pid, .rank = rank.rank};
  collectives::for_each_call(rank, [&](const collectives::CallRef& ref) {
    const collectives::Call& call = *ref.call;
    const collectives::Shape& shape = rank.shape_of(call);
    captured.collectives.push_back({.operation = name_of(shape.kind),
                                    .communicator = job.communicator(*ref.membership).name,
                                    .bytes = shape.bytes,
                                    .start_ns = static_cast<std::int64_t>(call.begin),
                                    .end_ns = static_cast<std::int64_t>(call.begin + call.duration()),
                                    .completion_known = call.state != collectives::CallState::launch_only});
  });
  return captured;
}

/// Of every attempt, since the instances of a service start independently.
std::vector<serving::CapturedRank> read_captured_ranks(const std::filesystem::path& input, const WarningSink& warn) {
  const WarningSink said_already = [](std::string_view) {};
  const auto source = collectives::open_captures(collectives::list_input_files({&input, 1}, said_already), warn);
  std::vector<serving::CapturedRank> ranks;
  for (std::uint32_t attempt = 1, attempts = source ? 1 : 0; attempt <= attempts; ++attempt) {
    const collectives::Job job = source->load({.attempt = attempt});
    attempts = static_cast<std::uint32_t>(job.attempts.size());
    for (const collectives::RankRecord& rank : job.ranks) ranks.push_back(as_captured_rank(job, rank));
  }
  return ranks;
}

int run_serving(const ServingArguments& arguments, bool spans_only) {
  const auto wants = [&](const char* format) { return std::ranges::count(arguments.formats, format) != 0; };
  serving::ParseOptions options = arguments.options;
  options.write_database = wants("db");
  options.write_csv = wants("csv");
  options.write_trace = wants("json");
  options.zone = serving::TimeZone(arguments.time_zone);
  if (spans_only) {
    options.spans = arguments.spans;
    std::erase(*options.spans, "");
  }
  return serving::parse_recordings(options, read_captured_ranks, serving_log(arguments.log_level)) ? success
                                                                                                   : bad_input;
}

Action declare_serving_options(CLI::App& app) {
  const auto arguments = std::make_shared<ServingArguments>();
  serving::ParseOptions& options = arguments->options;
  app.add_option("input,--input-path", options.input, "Directory with the recordings of all hosts, at any depth")
      ->type_name("DIR")
      ->required();
  app.add_option("-o,--output,--output-path", options.output, "Directory for the results (default: ./output)")
      ->type_name("DIR");
  app.add_option("--format", arguments->formats,
                 "What to write besides the pictures and report.html, by default all of")
      ->type_name("FORMAT")
      ->delimiter(',')
      ->check(CLI::IsMember({"db", "csv", "json"}));
  const CLI::Option* span =
      app.add_option("--span", arguments->spans, "Write only span_info/NAME.csv, for batching, forward and each NAME")
          ->type_name("NAME")
          ->expected(0, -1);
  app.add_option("--time-zone", arguments->time_zone, "For dates: an offset, a name such as Europe/Berlin, or local")
      ->type_name("ZONE")
      ->capture_default_str();
  app.add_option("--moe-layers", options.moe_layers, "MoE layers of the model, for ep_balance")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  app.add_option("--log-level", arguments->log_level, "The least message to show")
      ->type_name("LEVEL")
      ->check(CLI::IsMember({"debug", "info", "warning", "error", "fatal", "critical"}))
      ->capture_default_str();
  app.add_flag("--json", options.print_json, "Print the summary as JSON");
  return [arguments, span] { return run_serving(*arguments, span->count() != 0); };
}

}  // namespace

extern const Command serving_command{
    .name = "serving",
    .purpose = "Turn a MindIE or vLLM serving profile into tables, a timeline and a report",
    .example = "hccl-diag serving --input-path ~/.ms_server_profiler/0101-1000 --output-path results",
    .declare_options = declare_serving_options,
};

}  // namespace hccl_diag::cli
