#include "export/cluster/cluster.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>

#include "cli/command.hpp"

namespace hccl_diag::cli {
namespace {

struct ClusterOptions {
  std::string input;
  std::string output;
  std::string mode = "all";
};

const std::map<std::string, cluster::Mode> cluster_modes{{"all", cluster::Mode::all},
                                                         {"communication_time", cluster::Mode::communication_time},
                                                         {"communication_matrix", cluster::Mode::communication_matrix},
                                                         {"slow_rank", cluster::Mode::slow_rank},
                                                         {"slow_link", cluster::Mode::slow_link}};

int run_cluster(const ClusterOptions& options) {
  const cluster::Mode mode = cluster_modes.at(options.mode);
  const cluster::ProfileSource source = cluster::open_profiles(options.input, mode, print_warning);
  fmt::print("{}", cluster::write_analysis(source, mode, options.output.empty() ? options.input : options.output,
                                           print_warning));
  return success;
}

Action declare_cluster_options(CLI::App& app) {
  const auto options = std::make_shared<ClusterOptions>();
  app.add_option("DIR,-d,--profiling_path", options->input, "Ascend profiles, or a capture")
      ->type_name("DIR")
      ->required();
  app.add_option("-o,--output,--output_path", options->output,
                 "Where to put cluster_analysis_output (default: the input)")
      ->type_name("OUT");
  app.add_option("-m,--mode", options->mode, "What to analyse")
      ->type_name("MODE")
      ->capture_default_str()
      ->check(CLI::IsMember(cluster_modes));
  return [options] { return run_cluster(*options); };
}

}  // namespace

extern const Command cluster_command{"cluster", "Write msprof-analyze's cluster files, for MindStudio Insight",
                                     "hccl-diag cluster profiles -o out", declare_cluster_options};

}  // namespace hccl_diag::cli
