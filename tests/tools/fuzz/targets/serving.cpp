#include <algorithm>

#include "serving/read/event_decoder.hpp"
#include "serving/read/load.hpp"
#include "serving/results.hpp"
#include "support/saved_text/words.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/fuzz/targets/input.hpp"
#include "tests/tools/fuzz/targets/targets.hpp"

namespace hccl_diag::test {
namespace {

std::vector<serving::EventFile> decode_lines(std::string_view bytes) {
  std::vector<serving::EventFile> files(1);
  serving::EventDecoder decoder(files.front());
  for (const std::string_view line : parts_of(bytes, std::ranges::count(bytes, '\n'), "\n")) {
    const std::vector<std::string_view> fields = parts_of(line, 6, "\t");
    const auto number = [&](std::size_t index) { return parse_integer(fields[index]).value_or(0); };
    const serving::Stamp stamp{{serving::to_microseconds(number(0)), serving::to_microseconds(number(1))}, number(2)};
    if (fields[3].empty()) {
      decoder.add_mstx(stamp, fields[5]);
    } else {
      decoder.add_slice(stamp, fields[3], fields[4], fields[5]);
    }
  }
  return files;
}

}  // namespace

bool fuzz_serving(std::string_view bytes) {
  const TempDir directory;
  return is_accepted([&] {
    const serving::Recording recording = serving::merge_event_files(decode_lines(bytes));
    const serving::Analysis analysis(recording, {});
    serving::write_results({{}, {}, {}, analysis, summarize(analysis, {}), {}},
                           {.output = directory / "out", .write_database = false, .zone = serving::TimeZone()},
                           {ignore_warning, ignore_warning});
  });
}

}  // namespace hccl_diag::test
