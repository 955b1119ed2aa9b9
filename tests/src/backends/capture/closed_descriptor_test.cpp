// A job may close descriptors that it did not open, and its next file then gets the number of one of ours.
#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "backends/capture/writer/crash_ring.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/src/backends/capture/written.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;

namespace {

/// The number of the one descriptor that is open on a file in `directory`.
int descriptor_in(const std::filesystem::path& directory) {
  for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code other;
    if (equivalent(read_symlink(link).parent_path(), directory, other)) return std::stoi(link.path().filename());
  }
  return -1;
}

class JobsFile {
 public:
  explicit JobsFile(int number) : number_(number) {
    test::write_file(directory_ / "results", "the job's own");
    REQUIRE(dup2(Descriptor(directory_ / "results", O_RDWR).number(), number) >= 0);
  }
  ~JobsFile() { close(number_); }

  bool is_open_and_untouched() const {
    return descriptor_in(directory_.path()) == number_ && test::read_file(directory_ / "results") == "the job's own";
  }

 private:
  test::TempDir directory_;
  int number_;
};

}  // namespace

TEST_CASE("a segment is open only while a chunk is written") {
  test::Recording recording;
  CaptureWriter writer(recording.options(), recording.loss);
  REQUIRE((writer.commit() && writer.commit()));
  CHECK(descriptor_in(recording.directory / "job") == -1);
}

TEST_CASE("a crash ring does not grow into the file that took its descriptor, or close it") {
  const test::Recording recording;
  std::unique_ptr<CrashRing> ring = CrashRing::create(recording.directory.path(), recording.process, "job");
  const JobsFile jobs_file(descriptor_in(recording.directory.path()));
  for (int comms = 0; comms < 100; ++comms) ring->add(*recording.comm);
  CHECK(ring->add(*recording.comm).page() == nullptr);
  ring.reset();
  CHECK(jobs_file.is_open_and_untouched());
}
