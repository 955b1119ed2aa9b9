#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <variant>

#include "events/comm.hpp"
#include "events/profiler_record.hpp"

namespace hccl_diag::profapi {

/// The records of graphs, which run again without any call to us, and so must be sent again at every START.
/// Over its limit it forgets destroyed communicators, and then refuses new records.
class GraphCache {
 public:
  template <class... Content>
  struct Entry {
    const CommInfo* comm;
    ThreadId thread;
    std::variant<Content...> content;
  };

  /// START replays whole sections, each oldest first. CCU records are rare and large, so they lie apart.
  struct Sections {
    std::deque<Entry<OpInfo, NodeInfo>> compact;
    std::deque<Entry<Mc2Group>> mc2;
    std::deque<Entry<LaunchSpan>> acl_spans;
    std::deque<Entry<LaunchSpan>> op_spans;
    std::deque<Entry<LaunchSpan, TaskSpan>> spans;
    std::deque<Entry<TaskInfo, std::unique_ptr<CcuInfo>>> details;
  };

  explicit GraphCache(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  /// Returns how many records were lost: this one, or those forgotten to make room for it.
  std::size_t add(const std::shared_ptr<const CommInfo>& comm, const ProfilerRecord& record);
  void note_destroyed(CommId comm);

  const Sections& sections() const { return sections_; }

 private:
  struct Owner {
    std::shared_ptr<const CommInfo> comm;
    std::size_t bytes = 0;
    bool destroyed = false;
  };

  template <class Section, class Content>
  std::size_t add_to(Section& section, const std::shared_ptr<const CommInfo>& comm, ThreadId thread, Content content,
                     std::size_t bytes_apart = 0);
  std::size_t forget_destroyed();

  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::size_t destroyed_bytes_ = 0;
  std::map<CommId, Owner> owners_;
  Sections sections_;
};

}  // namespace hccl_diag::profapi
