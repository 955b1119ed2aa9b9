#include <cstdio>
#include <random>
#include <stdexcept>
#include <string_view>

#include "bench/core/program/commands.hpp"
#include "bench/core/stress/stress.hpp"

namespace hccl_diag::bench {
namespace {

constexpr const char* usage = R"(Usage: hccl-diag-bench COMMAND [OPTIONS]

  op --ops N [--idle-streams K] [--devices D]
      Times N standard ops: Register, 16 tasks on 4 streams, AicpuKernel, ReportOp. All switches are on, and
      libprofapi discards the records. It flushes every 256 ops, outside the timed region.

  load [--events N] [--rate PER_SECOND] [--comms C] [--unused-comms U] [--graph 1] [--switches MASK] [--idle SECONDS]
      Issues standard ops, and prints as JSON what they cost our threads in CPU time and the process in memory.

  stress [--seconds S] [--seed N] [--plant lose|repeat|reorder|late]
      Checks many threads over 65 devices against a sequential model. The status is 1 on any breach.
)";

int run_command(std::string_view command, int argc, char** argv) {
  if (command == "op") return time_standard_ops({argc, argv, {"ops", "idle-streams", "devices"}});
  if (command == "load") {
    return measure_load({argc, argv, {"events", "rate", "comms", "unused-comms", "graph", "switches", "idle"}});
  }
  if (command == "stress") {
    const Options options(argc, argv, {"seconds", "seed", "plant"});
    return stress::run(options.number("seconds", 10),
                       static_cast<std::uint64_t>(options.number("seed", std::random_device()())),
                       stress::fault_named(options.word("plant")));
  }
  const bool asked = command == "--help" || command == "-h";
  std::fputs(usage, asked ? stdout : stderr);
  return asked ? 0 : 2;
}

}  // namespace
}  // namespace hccl_diag::bench

int main(int argc, char** argv) {
  try {
    return hccl_diag::bench::run_command(argc > 1 ? argv[1] : "", argc - 1, argv + 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hccl-diag-bench: %s\n", error.what());
    return 2;
  }
}
