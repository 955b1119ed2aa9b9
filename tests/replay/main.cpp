#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "tests/replay/player.hpp"

namespace {

constexpr const char* usage = R"(Usage: hccl-diag-replay [--no-settle] NAME.scenario.jsonl

Runs a scenario through the library and prints what it sent to libprofapi, in the format of NAME.expected.jsonl.

  --no-settle  do not wait for the pipeline between steps, only after the last
)";

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (std::erase(arguments, "--help") + std::erase(arguments, "-h") > 0) {
    std::fputs(usage, stdout);
    return 0;
  }
  const bool settle = std::erase(arguments, "--no-settle") == 0;
  if (arguments.size() != 1 || arguments[0].starts_with("-")) {
    std::fputs(usage, stderr);
    return 2;
  }
  try {
    hccl_diag::replay::play(hccl_diag::replay::read_scenario(arguments[0]), settle);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::runtime_error("cannot write the output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hccl-diag-replay: %s\n", error.what());
    return 2;
  }
  return 0;
}
