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

struct Writing : test::Recording {
  Writing() {
    writer.open(comm);
    REQUIRE(commit_op(1));
  }

  bool commit_op(std::uint64_t number) {
    test::write_ops(writer, number, number);
    return writer.commit();
  }

  std::filesystem::path output = directory / "job";
  CaptureWriter writer{options(), loss};
};

}  // namespace

TEST_CASE("a segment whose descriptor was closed is opened again, and loses nothing") {
  Writing writing;
  const JobsFile jobs_file(descriptor_in(writing.output));
  CHECK(writing.commit_op(2));
  close(descriptor_in(writing.output));  // This time the number stays free, and we get it again.
  CHECK(writing.commit_op(3));

  CHECK(jobs_file.is_open_and_untouched());
  test::ReadBack read(writing.output);
  CHECK((read.all<Op>().size() == 3 && read.problems.empty() && writing.warnings.empty()));
}

TEST_CASE("if that segment is gone too, a chunk is counted as lost and the next segment begins") {
  Writing writing;
  const JobsFile jobs_file(descriptor_in(writing.output));
  remove_all(writing.output);
  CHECK_FALSE(writing.commit_op(2));
  CHECK(writing.commit_op(3));

  CHECK(jobs_file.is_open_and_untouched());
  CHECK((writing.loss.unwritten_events == 1 && writing.warnings.size() == 1));
  CHECK(test::ReadBack(writing.output).all<Op>().at(0).id == OpId::collective(3));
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
