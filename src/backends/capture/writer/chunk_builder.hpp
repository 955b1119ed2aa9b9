#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backends/capture/format/definitions.hpp"
#include "backends/capture/format/event_encoder.hpp"

namespace hccl_diag::capture {

/// Where the texts behind ids come from. Any may be empty if no event needs it.
struct Dictionaries {
  std::function<std::string_view(NameId)> name;
  std::function<CallSite(std::uint64_t address)> call_site;
  std::function<const StackFrame*(StackId)> stack;
};

/// Collects records into chunks, with the definitions that they need. Each definition goes into the 1st, 2nd, 4th,
/// 8th and so on of a segment's chunks that use it. The first few are small, and one bad disk block may take them all.
class ChunkBuilder {
 public:
  explicit ChunkBuilder(Dictionaries dictionaries) : dictionaries_(std::move(dictionaries)) {}

  /// The records that follow belong to `comm`.
  void select(const CommInfo& comm);

  template <class Record>
  void append(const Record& record) {
    if constexpr (requires { record.algorithm; }) need(record.algorithm);
    if constexpr (requires { record.name; }) need(record.name);
    if constexpr (requires { record.reason; }) need(record.reason);
    if constexpr (requires { record.call_site; }) need_call_site(record.call_site);
    if constexpr (std::is_same_v<Record, Activity>) need_stack(record.stack);
    events_.append(record);
  }

  std::size_t size() const { return definitions_.size() + events_.bytes().size(); }

  /// Frames the chunk and begins the next. The result is valid until the next call.
  std::string_view close(const ProcessInfo& process, std::uint64_t segment, const Anchor& now);

  /// Call it for a new segment, or after a chunk was lost.
  void forget_definitions();

 private:
  struct Copies {
    std::uint64_t last_chunk = 0;
    std::uint32_t chunks = 0;  ///< How many chunks have used it.
  };

  bool takes_copy(Copies& copies) const;
  void need(NameId name) {
    if (name != NameId::none) need_name(name);
  }
  void need_name(NameId name);
  void need_call_site(std::uint64_t address);
  void need_stack(StackId stack);

  Dictionaries dictionaries_;
  std::string definitions_;
  EventEncoder events_;
  std::string framed_;
  std::uint64_t chunk_number_ = 1;
  CommId selected_ = no_comm;
  Copies process_copies_;
  std::unordered_map<CommId, Copies> comm_copies_;
  std::unordered_map<NameId, Copies> name_copies_;
  std::unordered_map<std::uint64_t, Copies> call_site_copies_;
  std::unordered_map<StackId, Copies> stack_copies_;
};

}  // namespace hccl_diag::capture
