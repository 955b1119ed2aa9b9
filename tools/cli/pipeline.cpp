#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "io/error.hpp"
#include "io/installation.hpp"

namespace hccl_diag::cli {
namespace {

struct PipelineOptions {
  std::string program;
  std::vector<std::string> arguments;
  std::string output;
  std::string costs;
  std::string profile;
  std::string python;
  bool mskpp_rates = false;
  bool json = false;
};

/// Its first argument is the directory of our package. The environment stays as it is, for the program's children.
constexpr const char* pipeline_bootstrap = R"(import sys
if sys.version_info < (3, 9):
    sys.stderr.write("hccl-diag: %s is older than Python 3.9; name a newer one with --python\n" % sys.executable)
    sys.exit(2)
sys.path.insert(0, sys.argv[1])
from hccl_diag.pipeline._command import main
del sys.path[0]
sys.exit(main(*sys.argv[2:]))
)";

/// The wheel's `hccl-diag` script sets HCCL_DIAG_PYTHON to the Python of the environment that it is installed in.
std::string default_python() {
  const char* named = std::getenv("HCCL_DIAG_PYTHON");
  if (named != nullptr && *named != '\0') return named;
  const std::filesystem::path beside_command = installation_root() / "bin" / "python3";
  return access(beside_command.c_str(), X_OK) == 0 ? beside_command.string() : "python3";
}

/// Becomes the interpreter, so signals and the exit status need no passing on.
[[noreturn]] void run_pipeline(const PipelineOptions& options) {
  const std::filesystem::path package = installation_root() / HCCL_DIAG_PYTHON_DIR;
  if (!std::filesystem::exists(package / "hccl_diag" / "pipeline")) {
    fail("{}: the Python package is missing; keep bin/ and lib/ together when moving an installation",
         package.string());
  }
  const std::string python = options.python.empty() ? default_python() : options.python;
  std::vector<std::string> words = {python, "-B", "-c", pipeline_bootstrap, package};
  words.insert(words.end(), {options.output, options.costs, options.mskpp_rates ? "yes" : "", options.profile,
                             options.json ? "yes" : "", options.program});
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());

  std::vector<char*> argv(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) argv[index] = words[index].data();
  execvp(argv[0], argv.data());
  fail_with_errno(python, "run it as Python (name another with --python)");
}

Action declare_pipeline_options(CLI::App& app) {
  auto options = std::make_shared<PipelineOptions>();
  app.add_option("PROGRAM", options->program, "A Python program that imports mskpp or hccl_diag.pipeline")
      ->type_name("PROGRAM")
      ->required()
      ->check(CLI::ExistingFile.description(""));
  app.add_option("ARGUMENTS", options->arguments, "For the program; put them after --")->type_name("ARGUMENT");
  app.add_option("-o,--output", options->output, "Directory for the results")->required()->type_name("DIR");
  app.add_option("--costs", options->costs, "A table of measured rates, in place of the built-in model")
      ->type_name("FILE");
  app.add_flag("--mskpp-rates", options->mskpp_rates,
               "Price loads into L0A and L0B as msKPP does, 1.72 times too fast");
  app.add_option("--profile", options->profile, "msprof's PipeUtilization.csv, to set beside the prediction")
      ->type_name("FILE");
  app.add_option("--python", options->python, "The Python to use, 3.9 or later; by default this environment's")
      ->type_name("FILE");
  app.add_flag("--json", options->json, "Print the summary as JSON");
  return [options]() -> int { run_pipeline(*options); };
}

}  // namespace

extern const Command pipeline_command{
    .name = "pipeline",
    .purpose = "Predict how a kernel's pipes overlap, from an msKPP program",
    .example = "hccl-diag pipeline examples/pipeline/double_buffer.py -o model",
    .declare_options = declare_pipeline_options,
};

}  // namespace hccl_diag::cli
