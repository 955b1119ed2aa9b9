#include "cli/job_options.hpp"

#include "analysis/coverage/coverage.hpp"
#include "cli/team.hpp"
#include "io/error.hpp"

namespace hccl_diag::cli {
namespace {

/// An option whose text `parse` turns into `value`, or refuses with an `Error`.
template <class Value, class Parse>
CLI::Option* add_parsed_option(CLI::App& app, const std::string& name, Value& value, Parse parse,
                               const std::string& description) {
  const auto store = [name, &value, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      fail("{}: {}", name, error.what());
    }
  };
  return app.add_option_function<std::string>(name, store, description);
}

}  // namespace

void declare_inputs(CLI::App& app, JobOptions& options) {
  app.add_option("inputs", options.inputs, "Directories, snapshots or files of one job, from any number of hosts")
      ->type_name("DIR")
      ->required();
}

void declare_json(CLI::App& app, JobOptions& options) {
  app.add_flag("--json", options.json, "Print the result as JSON");
}

void declare_attempt(CLI::App& app, collectives::Selection& selection) {
  const auto store = [&selection](std::uint32_t number) { selection.attempt = number; };
  app.add_option_function<std::uint32_t>("--attempt", store,
                                         "Which start of a restarted job, from 1 (default: the latest)")
      ->type_name("N");
}

void declare_ranks(CLI::App& app, collectives::Selection& selection) {
  add_parsed_option(app, "--ranks", selection.ranks, collectives::RankSet::parse, "Only these ranks, as in 0-3,7")
      ->type_name("RANKS");
}

void declare_moment(CLI::App& app, const std::string& name, std::optional<collectives::Moment>& moment,
                    const std::string& description) {
  add_parsed_option(app, name, moment, collectives::Moment::parse, description)->type_name("TIME");
}

void declare_until(CLI::App& app, collectives::Selection& selection) {
  add_parsed_option(app, "--until", selection.until, collectives::Moment::parse,
                    "Up to 14:00, \"2026-03-01 14:00\", +90s (from the job's start) or -5m (from its end)")
      ->type_name("TIME");
}

void declare_window(CLI::App& app, collectives::Selection& selection) {
  CLI::Option* since = add_parsed_option(app, "--since", selection.since, collectives::Moment::parse,
                                         "From this time on, written as for --until")
                           ->type_name("TIME");
  declare_until(app, selection);
  add_parsed_option(app, "--last", selection.last, collectives::parse_duration,
                    "Only this long before the job's end or --until, as in 10m")
      ->type_name("DURATION")
      ->excludes(since);
}

void declare_duration(CLI::App& app, const std::string& name, std::optional<Time>& duration,
                      const std::string& description) {
  add_parsed_option(app, name, duration, collectives::parse_duration, description)->type_name("DURATION");
}

void declare_stall(CLI::App& app, std::optional<Time>& stall, const std::string& default_text) {
  declare_duration(app, "--stall", stall, "A wait this long is a hang (default: " + default_text + ")");
}

void declare_job_options(CLI::App& app, JobOptions& options) {
  declare_inputs(app, options);
  declare_json(app, options);
  declare_attempt(app, options.selection);
  declare_window(app, options.selection);
  declare_ranks(app, options.selection);
}

void print_attempts(const collectives::Job& job, const JobOptions& options) {
  if (options.selection.attempt || !team.leads()) return;
  for (const std::string& line : collectives::list_attempts(job)) print_warning(line);
}

collectives::Job load_job(const collectives::JobSource& source, const JobOptions& options) {
  collectives::Job job = collectives::load_job(source, options.selection);
  print_attempts(job, options);
  return job;
}

collectives::Job load_job(const JobOptions& options) {
  return load_job(*collectives::open_job(options.inputs, options.selection.depth, print_warning), options);
}

}  // namespace hccl_diag::cli
