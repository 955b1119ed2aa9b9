#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace hccl_diag::test {

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string name = fs::temp_directory_path() / "hccl-diag-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

fs::path write_file(const fs::path& path, std::string_view content) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << content).flush()) throw std::runtime_error("cannot write " + path.string());
  return path;
}

fs::path data_path(const fs::path& name) { return fs::path(HCCL_DIAG_SOURCE_DIR) / "tests/data" / name; }

std::optional<fs::path> shared_path_or_skip(const fs::path& name) {
  fs::path path = fs::path(HCCL_DIAG_SOURCE_DIR).parent_path() / "shared" / name;
  if (fs::exists(path)) return path;
  std::cout << "SKIPPED: needs " << path << '\n';
  return std::nullopt;
}

}  // namespace hccl_diag::test
