#include "tests/tools/collectives/readers/dump_fuzzer/fuzz_target.hpp"

#include "collectives/hang/hang_output.hpp"
#include "collectives/readers/flight_recorder/dump_job.hpp"
#include "common/error.hpp"

namespace hccl_diag::test {

bool analyse_as_dump(std::string_view bytes) {
  using namespace collectives;
  try {
    const SourcedDump dump{"fuzzed", parse_dump(std::string(bytes), "fuzzed")};
    const Job job = job_of_dumps({{0, dump}, {1, dump}}, {});
    return !hang_text(hang::diagnose(job), job).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace hccl_diag::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hccl_diag::test::analyse_as_dump({reinterpret_cast<const char*>(data), size});
  return 0;
}
