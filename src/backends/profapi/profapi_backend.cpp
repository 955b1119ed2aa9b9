#include "backends/profapi/profapi_backend.hpp"

#include <algorithm>
#include <iterator>

#include "backends/profapi/encoder.hpp"

namespace hccl_diag::profapi {
namespace {

template <class Record>
std::int32_t report(const Library& library, Aging aging, const Record& record) {
  if constexpr (std::is_same_v<Record, ApiRecord>) {
    return library.report_api(aging, &record);
  } else if constexpr (sizeof record == compact_size) {
    return library.report_compact(aging, &record, sizeof record);
  } else {
    return library.report_additional(aging, &record, sizeof record);
  }
}

}  // namespace

ProfapiBackend::ProfapiBackend(const Library& library, Links links, std::size_t graph_cache_bytes)
    : library_(library), links_(std::move(links)), ids_(library, links_.names), cache_(graph_cache_bytes) {}

void ProfapiBackend::deliver(const Delivery& delivery) { route(delivery.comm, delivery.records, delivery.closed); }

// A communicator's epochs never go back, so once one of its records must wait, so must all that follow.
void ProfapiBackend::route(const std::shared_ptr<const CommInfo>& comm, std::span<RecordBlock> blocks, bool closed) {
  for (; !blocks.empty() && blocks.front().epoch() <= epoch_; blocks = blocks.subspan(1)) {
    send(*comm, blocks.front(), Aging::ages);
    for (const ProfilerRecord& record : blocks.front().to_cache()) {
      if (const std::size_t lost = cache_.add(comm, record)) links_.loss.uncached_records += lost;
    }
  }

  std::size_t early = 0;
  for (const RecordBlock& block : blocks) early += std::max(block.count_to_send(), block.to_cache().size());
  if (waiting_records_ + early > max_waiting) {
    links_.loss.refused_records += early;
  } else if (early != 0 || (closed && waiting_records_ != 0)) {
    waiting_.push_back({comm, {std::move_iterator(blocks.begin()), std::move_iterator(blocks.end())}, closed});
    waiting_records_ += early;
    return;
  }
  if (closed) cache_.note_destroyed(comm->id);
}

void ProfapiBackend::send(const CommInfo& comm, RecordBlock& block, Aging aging) {
  // Local copies stay in registers while the library runs.
  const Gate& gate = links_.gate;
  std::atomic<std::uint64_t>& progress = links_.progress;
  const std::uint64_t epoch = block.epoch();
  std::uint64_t progress_so_far = progress.load(std::memory_order_relaxed);

  block.fill_missing_ids([&](StringKey key) { return gate.admits(epoch) ? ids_.find(key, comm) : 0; });
  block.for_each_run([&](RecordBlock::Format format, const auto* record, const auto* end) {
    const Aging aging_of_run = format == RecordBlock::Format::ccu ? Aging::kept : aging;
    for (; record != end; ++record) {
      if (!gate.admits(epoch) || report(library_, aging_of_run, *record) != 0) [[unlikely]] {
        ++links_.loss.refused_records;
      }
      progress.store(++progress_so_far, std::memory_order_relaxed);
    }
  });
}

// The order, and each section's aging, are HCCL's. Unlike HCCL, one START sends no record twice.
void ProfapiBackend::start_profiling(const ProfilerStart& start) {
  epoch_ = start.epoch;
  ids_ = StringIds(library_, links_.names);
  replay_ids_ = nullptr;
  const Switches asked{.groups = start.groups};
  const GraphCache::Sections& cached = cache_.sections();

  if (asked.has(Switches::api)) {
    register_op_types(level::acl, api_type::first_op);
    register_op_types(level::node, api_type::first_node_op);
    register_type(level::node, OpInfoPayload::type, "hccl_op_info");
    replay(cached.compact, Aging::kept);
    replay(cached.mc2, Aging::ages);
    replay(cached.acl_spans, Aging::kept);
  }
  if ((start.mask & profiler_mask::task_time) != 0 && !asked.has(Switches::details)) {
    register_op_types(level::hccl, api_type::first_op);
    register_type(level::node, Mc2Payload::type, "mc2_comm_info");
    if (!asked.has(Switches::api)) replay(cached.compact, Aging::kept);
  }
  if (asked.has(Switches::op_spans)) replay(cached.op_spans, Aging::kept);
  if (asked.has(Switches::details)) {
    constexpr std::uint32_t context_id_type = 4;
    register_type(level::hccl, TaskPayload::type, "hccl_info");
    register_type(level::hccl, DpuTaskPayload::type, "dpu_hccl_info");
    register_type(level::hccl, context_id_type, "context_id_info");
    register_type(level::node, NodeBasicPayload::type, "node_basic_info");
    register_type(level::node, Mc2Payload::type, "mc2_comm_info");
    replay(cached.spans, Aging::kept);
  }
  replay(cached.details, Aging::ages, asked.has(Switches::ccu_details), asked.has(Switches::details));
  if (asked.has(Switches::ccu_details)) {
    register_type(level::hccl, CcuTaskPayload::type, "ccu_task_info");
    register_type(level::hccl, CcuWaitFields::type, "ccu_wait_signal_info");
    register_type(level::hccl, CcuGroupFields::type, "ccu_group_info");
  }

  waiting_records_ = 0;
  for (Waiting& waiting : std::exchange(waiting_, {})) route(waiting.comm, waiting.blocks, waiting.closed);
}

void ProfapiBackend::register_type(std::uint16_t level, std::uint32_t type, const char* name) {
  if (links_.gate.admits(epoch_)) library_.register_type(level, type, name);
  ++links_.progress;
}

void ProfapiBackend::register_op_types(std::uint16_t level, std::uint32_t first_type) {
  for (const OpNames& names : op_names) register_type(level, first_type++, names.tag);
}

template <class Content>
void ProfapiBackend::send_again(const CommInfo& comm, ThreadId thread, const Content& content, Aging aging) {
  if (!replay_ids_ || replay_ids_of_ != comm.id) replay_ids_ = std::make_shared<KnownIds>();
  replay_ids_of_ = comm.id;
  replay_block_.reset(epoch_, replay_ids_);
  Encoder(comm, thread, replay_block_).encode(content);
  send(comm, replay_block_, aging);
  if (++replayed_ % replay_burst == 0) links_.pause();
}

template <class Section>
void ProfapiBackend::replay(const Section& section, Aging aging, bool with_ccu, bool with_others) {
  for (const auto& entry : section) {
    const auto send_if = [&](bool wanted, const auto& content) {
      if (wanted) send_again(*entry.comm, entry.thread, content, aging);
    };
    std::visit(Overloaded{[&](const std::unique_ptr<CcuInfo>& info) { send_if(with_ccu, *info); },
                          [&](const auto& content) { send_if(with_others, content); }},
               entry.content);
  }
}

}  // namespace hccl_diag::profapi
