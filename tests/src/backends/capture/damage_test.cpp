#include <catch2/catch.hpp>
#include <random>

#include "backends/capture/reader/segment_reader.hpp"
#include "tests/src/backends/capture/fuzz/target.hpp"
#include "tests/src/backends/capture/read_back/read_back.hpp"
#include "tests/src/backends/capture/written.hpp"

using namespace hccl_diag;
using namespace hccl_diag::capture;
using Catch::Contains;
using test::ReadBack;

namespace {

/// One segment of four chunks, each with two ops.
struct FourChunks : test::Recording {
  FourChunks() {
    CaptureWriter writer(options(), loss);
    writer.open(comm);
    for (std::uint64_t first = 1; first < 8; first += 2) {
      test::write_ops(writer, first, first + 1);
      writer.commit();
    }
    path = find_processes(directory.path()).at(0).segments.at(0);
    bytes = test::read_file(path);
  }

  ReadBack read_as(std::string_view content) const {
    test::write_file(path, content);
    return ReadBack(directory.path());
  }

  std::filesystem::path path;
  std::string bytes;
};

}  // namespace

TEST_CASE("one wrong byte anywhere costs its own chunk and no more") {
  const FourChunks capture;
  for (std::size_t at = 0; at < capture.bytes.size(); ++at) {
    std::string damaged = capture.bytes;
    damaged[at] ^= 0x10;
    ReadBack read = capture.read_as(damaged);
    INFO(at);
    REQUIRE((read.all<Op>().size() == 6 && read.problems.size() == 1));
    REQUIRE((read.definitions.process && read.definitions.comms.size() == 1 && read.definitions.names.size() == 1));
  }
}

TEST_CASE("a segment whose first three chunks are lost still says what it holds") {
  const FourChunks capture;
  std::string damaged = capture.bytes;
  std::fill_n(damaged.begin(), damaged.rfind(chunk_magic), '\0');
  ReadBack read = capture.read_as(damaged);
  CHECK((read.definitions.process && read.definitions.comms.size() == 1 && read.definitions.names.size() == 1));
}

TEST_CASE("a problem says where, what, and how much was read") {
  const FourChunks capture;
  std::string damaged = capture.bytes;
  damaged[60] ^= 1;
  CHECK(capture.read_as(damaged).problems.at(0) ==
        "the chunk at offset 0 fails its checksum; read its 3 intact chunks");
  CHECK_THAT(capture.read_as(capture.bytes.substr(0, capture.bytes.size() - 1)).problems.at(0),
             Contains("is cut short") && Contains("read its 3 intact chunks"));
  CHECK(capture.read_as("").problems.at(0) == "is empty");
  CHECK(capture.read_as("rank,op\n0,AllReduce\n").problems.at(0) == "is not a capture");
}

TEST_CASE("a segment can be followed while it grows by single bytes") {
  const FourChunks capture;
  SegmentReader segment;
  std::vector<std::uint64_t> numbers;
  for (std::size_t size = 0; size <= capture.bytes.size(); ++size) {
    for (const Chunk& chunk :
         segment.scan(std::string_view(capture.bytes).substr(0, size).substr(segment.consumed()))) {
      segment.read(chunk, [&](CommId, const Op& op) { numbers.push_back(op.id.number()); });
    }
    REQUIRE(segment.problem(true).empty());
  }
  CHECK(numbers == std::vector<std::uint64_t>{1, 2, 3, 4, 5, 6, 7, 8});
}

TEST_CASE("the fuzz target survives mutations of the released captures") {
  std::mt19937_64 random(1);
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(test::data_path("capture/v1"))) {
    const std::string seed = test::read_file(entry.path());
    for (int round = 0; round < 1000; ++round) {
      std::string input = seed.substr(round % 2 == 0 ? 0 : random() % seed.size());
      for (std::uint64_t edits = random() % 16; edits != 0; --edits)
        input[random() % input.size()] = static_cast<char>(random());
      CHECK_NOTHROW(test::fuzz_capture(input));
    }
    ++files;
  }
  CHECK(files == 2);
}
