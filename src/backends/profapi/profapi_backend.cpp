#include "backends/profapi/profapi_backend.hpp"

namespace hccl_diag::profapi {

ProfapiBackend::ProfapiBackend(const Library& library, Links links, std::size_t graph_cache_bytes)
    : library_(library), links_(std::move(links)), encoder_(library, links_.names), cache_(graph_cache_bytes) {}

void ProfapiBackend::deliver(const Delivery& delivery) { route(delivery.comm, delivery.records, delivery.closed); }

// A communicator's epochs never go back, so once one of its records must wait, so must all that follow.
void ProfapiBackend::route(const std::shared_ptr<const CommInfo>& comm, std::span<const ProfilerRecord> records,
                           bool closed) {
  const std::span<const ProfilerRecord> early = handle_current(comm, records);
  if (waiting_records_ + early.size() > max_waiting) {
    links_.loss.refused_records += early.size();
  } else if (!early.empty() || (closed && waiting_records_ != 0)) {
    waiting_.push_back({comm, {early.begin(), early.end()}, closed});
    waiting_records_ += early.size();
    return;
  }
  if (closed) cache_.note_destroyed(comm->id);
}

// Returns the records from the first of a later epoch on.
[[gnu::flatten]] std::span<const ProfilerRecord> ProfapiBackend::handle_current(
    const std::shared_ptr<const CommInfo>& comm, std::span<const ProfilerRecord> records) {
  for (const ProfilerRecord& record : records) {
    const ProfilerRecord::Routing& routing = record.routing;
    if (routing.epoch > epoch_) return {&record, records.data() + records.size()};
    if (routing.send) {
      std::visit(
          [&](const auto& content) {
            send(routing.epoch, {*comm, routing.thread, Aging::ages}, content);
          },
          record.content);
    }
    if (routing.cache) {
      if (const std::size_t lost = cache_.add(comm, record)) links_.loss.uncached_records += lost;
    }
  }
  return {};
}

template <class Content>
void ProfapiBackend::send(std::uint32_t epoch, const Encoder::Origin& origin, const Content& content) {
  if (!links_.gate.admits(epoch) || !encoder_.send(origin, content)) [[unlikely]] {
    ++links_.loss.refused_records;
  }
  links_.progress.store(links_.progress.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

// The order, and each section's aging, are HCCL's. Unlike HCCL, one START sends no record twice.
void ProfapiBackend::start_profiling(const ProfilerStart& start) {
  epoch_ = start.epoch;
  encoder_ = Encoder(library_, links_.names);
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
  for (const Waiting& waiting : std::exchange(waiting_, {})) route(waiting.comm, waiting.records, waiting.closed);
}

void ProfapiBackend::register_type(std::uint16_t level, std::uint32_t type, const char* name) {
  if (links_.gate.admits(epoch_)) library_.register_type(level, type, name);
  ++links_.progress;
}

void ProfapiBackend::register_op_types(std::uint16_t level, std::uint32_t first_type) {
  for (const OpNames& names : op_names) register_type(level, first_type++, names.tag);
}

template <class Section>
void ProfapiBackend::replay(const Section& section, Aging aging, bool with_ccu, bool with_others) {
  for (const auto& entry : section) {
    const auto send_again = [&](const auto& content) {
      send(epoch_, {*entry.comm, entry.thread, aging}, content);
      if (++replayed_ % replay_burst == 0) links_.pause();
    };
    std::visit(Overloaded{[&](const std::unique_ptr<CcuInfo>& info) { with_ccu ? send_again(*info) : void(); },
                          [&](const auto& content) { with_others ? send_again(content) : void(); }},
               entry.content);
  }
}

}  // namespace hccl_diag::profapi
