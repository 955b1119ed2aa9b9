#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hccl_diag::collectives {

/// The processes that analyse one job together, each holding the calls of some of its ranks. All run the same code,
/// and so make the same exchanges in the same order, each from one thread.
class Team {
 public:
  /// This process by itself.
  static const Team& alone();

  Team(std::size_t index, std::size_t size) : index_(index), size_(size) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  std::size_t index() const { return index_; }
  std::size_t size() const { return size_; }
  bool is_alone() const { return size_ == 1; }
  /// The one that writes the results.
  bool leads() const { return index_ == 0; }

  /// Sends a message to each process, and returns the one from each.
  virtual std::vector<std::string> exchange(std::span<const std::string_view> outgoing) const = 0;

 private:
  std::size_t index_;
  std::size_t size_;
};

}  // namespace hccl_diag::collectives
