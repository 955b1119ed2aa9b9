#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/capture/format/definitions.hpp"
#include "backends/capture/reader/capture_files.hpp"
#include "backends/capture/reader/ring_reader.hpp"
#include "events/event.hpp"

namespace hccl_diag::test {

/// All that one process's files hold.
struct ReadBack {
  explicit ReadBack(const capture::ProcessFiles& files);

  /// Of the only process in `directory`.
  explicit ReadBack(const std::filesystem::path& directory);

  template <class Kind>
  std::vector<Kind> all(CommId comm = 1) {
    std::vector<Kind> found;
    for (const Event& event : events[comm]) {
      if (std::holds_alternative<Kind>(event)) found.push_back(std::get<Kind>(event));
    }
    return found;
  }

  capture::Definitions definitions;
  std::map<CommId, std::vector<Event>> events;
  OwnCost cost;
  std::map<CommId, CommProgress> progress;
  std::vector<Time> chunk_times;
  std::vector<LevelChange> levels;
  Loss loss;
  std::optional<Exit> exit;
  std::optional<capture::RingSnapshot> ring;
  std::vector<std::string> problems;
};

}  // namespace hccl_diag::test
