#include "serving_recorder/config/settings.hpp"

#include "backends/capture/format/control.hpp"
#include "counters/perf_events.hpp"
#include "formats/source/selection.hpp"
#include "support/saved_text/repair.hpp"
#include "tests/tools/fuzz/targets/input.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {

bool fuzz_settings(std::string_view bytes) {
  const std::vector<std::string_view> parts = parts_of(bytes, 6);
  bool accepted = is_accepted<MalformedText>([&] { serving_recorder::parse_settings(std::string(parts[0])); });
  accepted &= is_accepted<counters::SpellingError>([&] { counters::parse_groups(parts[1]); });
  accepted &= is_accepted([&] { collectives::Moment::parse(parts[2]).resolve({1, std::int64_t{1} << 60}); });
  accepted &= is_accepted([&] { collectives::parse_duration(parts[3]); });
  accepted &= is_accepted([&] { collectives::RankSet::parse(parts[4]); });
  capture::parse_control(parts[5]);
  return accepted;
}

}  // namespace hccl_diag::test
