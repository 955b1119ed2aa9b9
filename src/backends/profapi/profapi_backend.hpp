#pragma once

#include <atomic>
#include <deque>
#include <functional>

#include "backends/backend.hpp"
#include "backends/profapi/gate.hpp"
#include "backends/profapi/graph_cache.hpp"
#include "backends/profapi/string_ids.hpp"
#include "events/loss_counters.hpp"

namespace hccl_diag::profapi {

inline constexpr std::size_t default_graph_cache_bytes = std::size_t{16} << 20;

/// Sends the records that the trackers have encoded to msprof. At each START it registers types and replays the graph
/// cache, and records of the new epoch that arrive sooner wait for that.
class ProfapiBackend final : public Backend {
 public:
  /// Past this, records that wait for their START are counted as refused.
  static constexpr std::size_t max_waiting = 1 << 20;

  /// libprofapi's smallest ring. It overwrites silently, so a replay pauses after this many records.
  static constexpr std::size_t replay_burst = 2048;

  struct Links {
    const NameTable& names;
    const Gate& gate;
    LossCounters& loss;
    /// It is raised for each record, so that a slow library is not taken for a stalled one.
    std::atomic<std::uint64_t>& progress;
    std::function<void()> pause;
  };

  ProfapiBackend(const Library& library, Links links, std::size_t graph_cache_bytes);

  void deliver(const Delivery& delivery) override;
  void start_profiling(const ProfilerStart& start) override;

 private:
  struct Waiting {
    std::shared_ptr<const CommInfo> comm;
    std::vector<RecordBlock> blocks;
    bool closed;
  };

  void route(const std::shared_ptr<const CommInfo>& comm, std::span<RecordBlock> blocks, bool closed);
  void send(const CommInfo& comm, RecordBlock& block, Aging aging);

  void register_type(std::uint16_t level, std::uint32_t type, const char* name);
  void register_op_types(std::uint16_t level, std::uint32_t first_type);
  template <class Content>
  void send_again(const CommInfo& comm, ThreadId thread, const Content& content, Aging aging);
  template <class Section>
  void replay(const Section& section, Aging aging, bool with_ccu = false, bool with_others = true);

  Library library_;
  Links links_;
  StringIds ids_;
  GraphCache cache_;
  std::uint32_t epoch_ = 0;
  std::deque<Waiting> waiting_;
  std::size_t waiting_records_ = 0;
  RecordBlock replay_block_;
  std::shared_ptr<KnownIds> replay_ids_;
  CommId replay_ids_of_ = no_comm;
  std::size_t replayed_ = 0;
};

}  // namespace hccl_diag::profapi
