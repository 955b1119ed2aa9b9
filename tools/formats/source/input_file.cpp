#include "formats/source/input_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "io/error.hpp"
#include "support/descriptor.hpp"

namespace hccl_diag::collectives {
namespace {

namespace fs = std::filesystem;

class DiskFile final : public InputFile {
 public:
  using InputFile::InputFile;

  bool is_on_disk() const override { return true; }

  std::uint64_t size() const override {
    std::error_code vanished;
    const std::uint64_t size = fs::file_size(path(), vanished);
    return vanished ? 0 : size;
  }

  std::string read(std::uint64_t offset, std::size_t count) const override {
    const Descriptor file(path(), O_RDONLY);
    if (!file && (errno == ENOENT || errno == ESTALE)) return {};
    std::optional<std::string> bytes = file ? file.read_from(offset, count) : std::nullopt;
    if (!bytes) fail_with_errno(path(), "read");
    return std::move(*bytes);
  }
};

class MemoryFile final : public InputFile {
 public:
  MemoryFile(fs::path name, std::string bytes) : InputFile(std::move(name)), bytes_(std::move(bytes)) {}

  std::uint64_t size() const override { return bytes_.size(); }
  std::string read(std::uint64_t offset, std::size_t count) const override {
    return offset < bytes_.size() ? bytes_.substr(offset, count) : std::string();
  }

 private:
  std::string bytes_;
};

/// Lists each directory once, however many links and inputs lead to it.
class FileLister {
 public:
  explicit FileLister(const WarningSink& warn) : warn_(warn) {}

  void add_directory(const fs::path& directory) {
    std::error_code error;
    if (!visited_.insert(fs::weakly_canonical(directory, error)).second) return;
    std::vector<fs::path> below;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code vanished;
      if (entry->is_regular_file(vanished)) add_file(entry->path());
      if (entry->is_directory(vanished)) below.push_back(entry->path());
    }
    if (error) warn_(fmt::format("{}: cannot list: {}", directory.string(), error.message()));
    std::ranges::sort(below);
    for (const fs::path& path : below) add_directory(path);
  }

  void add_file(const fs::path& path) { paths_.insert(path.string()); }

  InputFiles files() const {
    InputFiles files;
    for (const std::string& path : paths_) files.push_back(file_on_disk(path));
    return files;
  }

 private:
  const WarningSink& warn_;
  std::set<fs::path> visited_;
  std::set<std::string> paths_;
};

}  // namespace

std::shared_ptr<const InputFile> file_on_disk(fs::path path) { return std::make_shared<DiskFile>(std::move(path)); }

std::shared_ptr<const InputFile> file_in_memory(fs::path name, std::string bytes) {
  return std::make_shared<MemoryFile>(std::move(name), std::move(bytes));
}

InputFiles list_input_files(std::span<const fs::path> inputs, const WarningSink& warn) {
  FileLister lister(warn);
  for (const fs::path& input : inputs) {
    std::error_code error;
    const fs::file_status status = fs::status(input, error);
    if (error) fail("{}: cannot read: {}", input.string(), error.message());
    if (fs::is_directory(status)) {
      lister.add_directory(input);
    } else if (fs::is_regular_file(status)) {
      lister.add_file(input);
    } else {
      fail("{}: is neither a file nor a directory", input.string());
    }
  }
  return lister.files();
}

}  // namespace hccl_diag::collectives
