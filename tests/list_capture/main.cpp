// Prints every field of every record of a capture. Unlike the tool, it can be cross-compiled, which shows that two
// architectures read the same files alike.
#include <fstream>
#include <iostream>
#include <iterator>
#include <tuple>

#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/segment_reader.hpp"

using namespace hccl_diag;

namespace {

template <class Record>
void print_record(CommId comm, Record record) {
  std::cout << "record " << comm;
  std::apply([](const auto&... field) { ((std::cout << ' ' << static_cast<std::uint64_t>(field)), ...); },
             capture::Schema<Record>::fields(record));
  std::cout << '\n';
}

bool print_segment(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  capture::SegmentReader reader;
  for (const capture::Chunk& chunk : reader.scan(bytes)) {
    // Ticks are left as they are: floating point may round differently.
    capture::decode_events(chunk.events, {}, [](CommId comm, const auto& record) { print_record(comm, record); });
  }
  const capture::Definitions& definitions = reader.definitions();
  for (const auto& [id, comm] : definitions.comms) {
    std::cout << "comm " << id << ' ' << comm.name << ' ' << comm.rank << ' ' << comm.size << '\n';
  }
  for (const auto& [id, name] : std::map(definitions.names.begin(), definitions.names.end())) {
    std::cout << "name " << static_cast<std::uint32_t>(id) << ' ' << name << '\n';
  }
  std::cerr << reader.problem();
  return reader.problem().empty();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: list-capture DIR\n";
    return 2;
  }
  for (const capture::ProcessFiles& process : capture::find_processes(argv[1])) {
    for (const std::filesystem::path& segment : process.segments) {
      if (!print_segment(segment)) return 1;
    }
  }
  return 0;
}
