#include <memory>

#include "cli/command.hpp"
#include "io/error.hpp"
#include "live/record/recording.hpp"

namespace hccl_diag::cli {
namespace {

Action declare_record_options(CLI::App& app) {
  auto options = std::make_shared<record::Options>();
  // A plain list option would read a word such as "[a,b]" as a list of its own.
  constexpr int all_words = CLI::detail::expected_max_vector_size;
  app.positionals_at_end();
  app.add_option("COMMAND", options->command, "The job and its arguments; put them after --")
      ->type_name("COMMAND")
      ->required()
      ->allow_extra_args(false)
      ->expected(all_words, all_words)
      ->take_all();
  app.add_option("-o,--output", options->output, "Directory for the capture")->required()->type_name("DIR");
  app.add_flag_function(
      "--mpi,!--no-mpi", [options](std::int64_t votes) { options->mpi = votes > 0; },
      "Record MPI calls, or do not (default: if COMMAND is an MPI launcher, or was started by one)");
  auto every = std::make_shared<std::uint32_t>();
  const CLI::Option* const completion =
      app.add_flag(
             "--completion{1}", *every,
             "Time each HCCL op on the card (the default); --completion=N times one in N, and --completion=0 none")
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
          ->check(CLI::Range(std::uint32_t{0}, UINT32_MAX));
  app.add_option(
         "--counters", options->counters.lists,
         "Events to count as well as each thread's own figures, in perf's spelling: {cycles,instructions}:D,faults. "
         "\"none\" samples nothing")
      ->allow_extra_args(false)
      ->type_name("EVENTS");
  app.add_option("--counter-slots", options->counters.slots, "Count at most N events at once; groups take turns")
      ->check(CLI::Range(1, 32).description(""))
      ->type_name("N");
  return [options, every, completion] {
    if (completion->count() != 0) options->completion = *every;
    const std::string& program = options->command.front();
    if (options->completion && !program.empty() && program.find_first_not_of("0123456789") == std::string::npos) {
      fail("'{0}' was taken for the job's program; write --completion={0}, with '=', to time one in {0} ops", program);
    }
    return record::end_like(record::record_job(*options));
  };
}

}  // namespace

extern const Command record_command{
    .name = "record",
    .purpose = "Run a job and record its communication",
    .example = "hccl-diag record -o job -- torchrun --nproc-per-node 8 train.py",
    .declare_options = declare_record_options,
};

}  // namespace hccl_diag::cli
