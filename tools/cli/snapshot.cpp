#include "live/snapshot/snapshot.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "io/error.hpp"
#include "io/output/human.hpp"
#include "io/output/output_file.hpp"
#include "live/stacks/stuck_interpreters.hpp"

namespace hccl_diag::cli {
namespace {

struct SnapshotArguments {
  std::vector<std::filesystem::path> directories;
  std::filesystem::path output;
  std::optional<Time> last;
};

int run_snapshot(const SnapshotArguments& arguments) {
  const bool is_piped = arguments.output == "-";
  if (is_piped && ::isatty(STDOUT_FILENO) != 0) fail("-o -: will not write an archive to a terminal; redirect it");
  utsname system{};
  ::uname(&system);
  collectives::SnapshotOptions options{.host = system.nodename};
  if (arguments.last) options.last = *arguments.last;

  collectives::live::dump_stuck_interpreters(arguments.directories, collectives::live::Redump::always);
  const collectives::SnapshotPlan plan = collectives::plan_snapshot(arguments.directories, options, print_warning);
  OutputFile out(arguments.output);
  write_snapshot(plan, out, print_warning);
  out.commit();
  if (!plan.ranks_of_other_hosts.empty()) {
    print_warning(
        fmt::format("left out {} of other hosts; take a snapshot on each", format_ranks(plan.ranks_of_other_hosts)));
  }
  if (!is_piped && std::filesystem::is_regular_file(arguments.output) &&
      !arguments.output.native().starts_with("/dev/")) {
    fmt::print("{}: {}, {}\n", printable(arguments.output.string()), format_ranks(plan.ranks),
               format_bytes(static_cast<double>(std::filesystem::file_size(arguments.output))));
  }
  return success;
}

Action declare_snapshot_options(CLI::App& app) {
  const auto arguments = std::make_shared<SnapshotArguments>();
  app.add_option("directories", arguments->directories, "Where the job writes its captures")
      ->type_name("DIR")
      ->required();
  app.add_option("-o,--output", arguments->output, "The archive, a gzipped tar file; - for standard output")
      ->type_name("FILE")
      ->required();
  declare_duration(app, "--last", arguments->last, "At least this long before the job's end (default: 10m)");
  return [arguments] { return run_snapshot(*arguments); };
}

}  // namespace

extern const Command snapshot_command{
    .name = "snapshot",
    .purpose = "Bundle this host's newest captures and crash rings into one archive",
    .example = "hccl-diag snapshot job --last 10m -o node7.tar.gz",
    .declare_options = declare_snapshot_options,
};

}  // namespace hccl_diag::cli
