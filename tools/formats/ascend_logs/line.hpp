// What stands in front of a message: a launcher's prefixes, and CANN's header.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "events/ids.hpp"

namespace hccl_diag::collectives::logs {

/// "[ERROR] HCCL(1382,python3):2025-08-06-22:39:11.763.467".
struct Header {
  std::size_t begin = 0;  ///< This and `end` are offsets within the line.
  std::size_t end = 0;
  std::uint32_t pid = 0;
  Time time = 0;
  bool is_error = false;
  bool is_from_card = false;  ///< Then `pid` is that of a process on the card.
};

/// Returns the first header that begins at `from` or later.
std::optional<Header> find_header(std::string_view line, std::size_t from);

/// What launchers say of a line's writer.
struct Prefix {
  std::string_view node;   ///< A pod, an address, a host's name or a Slurm task: pids are unique within it.
  std::string_view label;  ///< Tells processes apart within the node, such as torchrun's "default3".
  std::uint32_t pid = 0;
  Rank rank = no_rank;
  std::size_t size = 0;  ///< The bytes of the line that all prefixes take.
};

Prefix read_prefix(std::string_view line);

/// `line` without a terminal's escape sequences. The result may lie in `room`.
std::string_view without_colours(std::string_view line, std::string& room);

}  // namespace hccl_diag::collectives::logs
