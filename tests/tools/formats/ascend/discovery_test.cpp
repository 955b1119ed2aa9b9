#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "formats/ascend/files/read_profile.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::ascend {
namespace {

struct Found {
  explicit Found(const test::TempDir& dir) {
    for (const ProfileFolder& folder :
         find_profiles(dir.path(), [&](auto warning) { warnings.append(warning) += '\n'; })) {
      ranks += std::to_string(folder.rank) + "=" + folder.path.filename().string() + " ";
    }
  }
  std::string ranks;
  std::string warnings;
};

void write_framework_folder(const std::filesystem::path& folder, int rank) {
  test::write_file(folder / ("profiler_info_" + std::to_string(rank) + ".json"), "{}");
  test::write_file(folder / "ASCEND_PROFILER_OUTPUT/communication.json", "{}");
}

}  // namespace

TEST_CASE("profiles are found by their files, whatever their folders are called") {
  const test::TempDir dir;
  write_framework_folder(dir / "节点 2/renamed", 9);
  write_framework_folder(dir / "a_ascend_ms", 10);
  test::write_file(dir / "trace_view.json", "[]");
  std::filesystem::create_directory_symlink(dir.path(), dir / "loop");
  CHECK(Found(dir).ranks == "9=renamed 10=a_ascend_ms ");
}

TEST_CASE("the newest folder of a rank wins, and the other is named") {
  const test::TempDir dir;
  write_framework_folder(dir / "a_99_20250102000000000_ascend_pt", 0);
  write_framework_folder(dir / "b_11_20250101000000000_ascend_pt", 0);
  const Found found(dir);
  CHECK(found.ranks == "0=a_99_20250102000000000_ascend_pt ");
  CHECK_THAT(found.warnings, Catch::Contains("b_11_20250101000000000_ascend_pt: left out"));
}

TEST_CASE("msprof's folders without ranks are numbered by host and device") {
  const test::TempDir dir;
  for (const auto& [name, host, device] :
       {std::array<std::string, 3>{"PROF_1", "2", "0"}, {"PROF_2", "1", "10"}, {"PROF_3", "1", "9"}}) {
    test::write_file(dir / name / ("device_" + device) / ("info.json." + device),
                     fmt::format(R"({{"rank_id": -1, "hostUid": "{}", "devices": "{}"}})", host, device));
    test::write_file(dir / name / "analyze/communication.json", "{}");
  }
  CHECK(Found(dir).ranks == "0=PROF_3 1=PROF_2 2=PROF_1 ");
}

TEST_CASE("a profile that was never exported says what to run") {
  const test::TempDir dir;
  test::write_file(dir / "PROF_1/host/info.json", "{}");
  const Found found(dir);
  CHECK(found.ranks.empty());
  CHECK_THAT(found.warnings, Catch::Contains("PROF_1: holds only raw data; run `msprof --export=on`"));
}

}  // namespace hccl_diag::ascend
