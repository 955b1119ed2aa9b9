#include "cli/capture_profile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/call_sites/site_totals.hpp"
#include "analysis/coverage/coverage.hpp"
#include "io/error.hpp"
#include "metrics/symbols/call_resolver.hpp"

namespace hccl_diag::cli {
namespace {

metrics::LineProfile empty_profile_of(const collectives::Job& job, const std::filesystem::path& input) {
  const std::filesystem::path program = job.ranks.at(0).program;
  metrics::LineProfile profile{.program = program.empty() ? "job" : program.filename().string(),
                               .remarks = fmt::format("{}: {}. {}", input.string(), collectives::describe_job(job),
                                                      collectives::describe_timing(job.timing)),
                               .columns = {{"calls"}, {"bytes"}, {"time", "ms", true}}};
  if (job.timing != collectives::Timing::launch_only)
    profile.columns.insert(profile.columns.end(), {{"wait", "ms"}, {"transfer", "ms"}});
  for (const std::string& caveat : collectives::caveats_of(job)) profile.remarks += ' ' + caveat;
  return profile;
}

metrics::LineProfile::Location location_of_calls(const collectives::SiteTotal& total, const std::string& program,
                                                 metrics::CallResolver& resolver) {
  const auto& [module, build_id, offset] = total.site;
  if (module.empty()) return {program, "", fmt::format("{} from an unknown place", name_of(total.kind)), 0};
  const metrics::SourcePosition position = resolver.resolve(module, build_id, offset);
  return {module, position.file, position.function, position.line};
}

}  // namespace

metrics::LineProfile capture_profile(const JobOptions& options) {
  JobOptions with_all_ranks = options;
  with_all_ranks.selection.ranks = {};
  const collectives::Job job = load_job(with_all_ranks);
  const collectives::RankSet& ranks = options.selection.ranks;
  const std::filesystem::path& input = options.inputs.at(0);
  if (std::ranges::none_of(job.ranks, [&](const auto& rank) { return ranks.contains(rank.rank); })) {
    fail("{}: holds none of the ranks that --ranks names", input.string());
  }

  metrics::LineProfile profile = empty_profile_of(job, input);
  if (!ranks.is_all()) profile.remarks += " The sums are over the chosen ranks only.";
  metrics::CallResolver resolver(std::filesystem::is_directory(input) ? input : input.parent_path(), print_warning);
  for (const collectives::SiteTotal& total : collectives::totals_by_call_site(job, ranks)) {
    const auto in_milliseconds = [](double nanoseconds) { return nanoseconds / collectives::millisecond; };
    const double values[] = {static_cast<double>(total.calls), static_cast<double>(total.bytes),
                             in_milliseconds(total.launch + total.wait + total.transfer), in_milliseconds(total.wait),
                             in_milliseconds(total.transfer)};
    std::vector<double>& sums = profile.values[location_of_calls(total, profile.program, resolver)];
    sums.resize(profile.columns.size());
    for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += values[column];
  }
  return profile;
}

}  // namespace hccl_diag::cli
