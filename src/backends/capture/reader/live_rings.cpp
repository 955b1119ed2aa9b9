#include "backends/capture/reader/live_rings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "backends/capture/format/ring_layout.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace hccl_diag::capture {
namespace {

namespace fs = std::filesystem;

/// Room for the most communicators that a process can have.
constexpr std::uint64_t largest_ring = std::uint64_t{257} << 20;

template <class Field>
Field field_at(const std::string& bytes, std::size_t offset) {
  Field field;
  std::memcpy(&field, &bytes[offset], sizeof field);
  return field;
}

template <class Field>
void set_field_at(std::string& bytes, std::size_t offset, Field field) {
  std::memcpy(&bytes[offset], &field, sizeof field);
}

bool has_ring_header(const std::optional<std::string>& bytes) {
  return bytes && bytes->size() >= sizeof(RingHeader) && field_at<std::uint64_t>(*bytes, 0) == ring_magic;
}

bool is_locked(const Descriptor& file) {
  struct flock query = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  return ::fcntl(file.number(), F_OFD_GETLK, &query) != 0 || query.l_type != F_UNLCK;
}

/// A page or slot of `copy` can be trusted only if its id was the same before the copy and after it.
void clear_what_changed(std::string& copy, const std::string& before, const std::string& after) {
  const auto clear_if_changed = [&](std::size_t offset, std::size_t size) {
    if (before.compare(offset, size, after, offset, size) != 0) copy.replace(offset, size, size, '\0');
  };
  copy.resize(std::min({copy.size(), before.size(), after.size()}));
  for (std::size_t page = sizeof(RingHeader); page + sizeof(CommPage) <= copy.size(); page += sizeof(CommPage)) {
    clear_if_changed(page + offsetof(CommPage, id), sizeof(CommId));
    for (std::size_t slot = offsetof(CommPage, slots); slot < sizeof(CommPage); slot += sizeof(RingSlot)) {
      clear_if_changed(page + slot + offsetof(RingSlot, token), sizeof(RingSlot::token));
    }
  }
}

/// Stores under a temporary name first, so that readers never see half a ring.
bool store_ring(const fs::path& path, const std::string& bytes) {
  const std::string partial = text("{}.{}.partial", path.string(), ::getpid());
  const Descriptor file(partial, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return false;
  if (file.write_at(0, bytes) && ::rename(partial.c_str(), path.c_str()) == 0) return true;
  const int cause = errno;
  ::unlink(partial.c_str());
  errno = cause;
  return false;
}

}  // namespace

bool ring_belongs_to(const fs::path& path, const fs::path& directory) {
  const std::optional<std::string> header = Descriptor(path, O_RDONLY | O_NOFOLLOW).read_from(0, sizeof(RingHeader));
  if (!has_ring_header(header)) return false;
  const auto size = field_at<std::uint32_t>(*header, offsetof(RingHeader, directory_size));
  const std::string own_directory = header->substr(offsetof(RingHeader, directory), size);
  std::error_code ignored;
  // Equal paths match even if the directory has vanished.
  return own_directory == directory.native() || fs::equivalent(own_directory, directory, ignored);
}

std::optional<std::string> copy_ring(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  const bool alive = is_locked(file);
  std::optional<std::string> bytes = file.read_from(0, largest_ring);
  if (!has_ring_header(bytes) || field_at<RingOwner>(*bytes, offsetof(RingHeader, owner)) != RingOwner::not_a_copy) {
    return bytes;
  }
  if (alive) {
    const std::string before = *std::exchange(bytes, file.read_from(0, largest_ring));
    const std::optional<std::string> after = file.read_from(0, largest_ring);
    if (!has_ring_header(bytes) || !has_ring_header(after)) return std::nullopt;
    clear_what_changed(*bytes, before, *after);
  }
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  set_field_at(*bytes, offsetof(RingHeader, owner), alive ? RingOwner::alive : RingOwner::dead);
  set_field_at(*bytes, offsetof(RingHeader, copied_wall_ns), now.count());
  return bytes;
}

int owner_of_ring(const fs::path& path) {
  struct flock query = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  const Descriptor file(path, O_RDONLY | O_NOFOLLOW);
  return ::fcntl(file.number(), F_OFD_GETLK, &query) == 0 && query.l_type != F_UNLCK ? std::max(query.l_pid, 0) : 0;
}

std::vector<fs::path> rings_of(const fs::path& directory, const fs::path& shared_memory) {
  std::vector<fs::path> rings;
  std::error_code error;
  for (fs::directory_iterator entry(shared_memory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    const std::string name = path.filename();
    if (name.starts_with(live_ring_prefix) && name.ends_with(ring_extension) && ring_belongs_to(path, directory)) {
      rings.push_back(path);
    }
  }
  return rings;
}

CollectedRings collect_dead_rings(const fs::path& directory, const fs::path& shared_memory) {
  CollectedRings collected;
  for (const fs::path& path : rings_of(directory, shared_memory)) {
    const std::string name = path.filename();
    const std::optional<std::string> bytes = copy_ring(path);
    if (!has_ring_header(bytes)) continue;
    const fs::path destination = directory / name.substr(live_ring_prefix.size());
    if (field_at<RingOwner>(*bytes, offsetof(RingHeader, owner)) == RingOwner::alive) {
      ++collected.still_alive;
      continue;
    }
    std::error_code reported_below;
    fs::create_directories(directory, reported_below);
    if (store_ring(destination, *bytes)) {
      ::unlink(path.c_str());
      ++collected.moved;
    } else {
      collected.problems.push_back(
          text("{}: cannot write: {}; it stays in {}", destination.string(), error_text(errno), path.string()));
    }
  }
  return collected;
}

}  // namespace hccl_diag::capture
