// The messages of CANN, torch_npu and torchrun that bear on a failure. File names and line numbers change with each
// release, so each is known by a phrase of its text.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/ascend_logs/entry.hpp"

namespace hccl_diag::collectives::logs {

struct Message {
  enum class Role : std::uint8_t {
    event,       ///< It stands alone. When there are very many, only the first are kept.
    record,      ///< Each one counts, however many there are.
    op_part,     ///< One of the lines that together describe a failed op.
    launch,      ///< There is one for every op, so they are counted, and only the last is read.
    error_code,  ///< Its text may go on in the next lines.
    death,       ///< It concerns the process whose pid it gives.
  };

  std::vector<std::string_view> phrases;
  /// Fills in an entry that has its `time`. Returns false if the text is something else after all.
  bool (*read)(std::string_view text, Entry& entry);
  Role role = Role::event;
};

/// Lists the messages. The first is the one with the role `error_code`.
std::span<const Message> known_messages();

/// A bit for each of `known_messages` that `text` holds.
std::uint64_t find_messages(std::string_view text);

/// The kind of op that a tag or PyTorch names.
OpKind op_kind_of(std::string_view name);

}  // namespace hccl_diag::collectives::logs
