#include "backends/profapi/graph_cache.hpp"

#include "events/event.hpp"

namespace hccl_diag::profapi {

[[gnu::noinline]] std::size_t GraphCache::add(const std::shared_ptr<const CommInfo>& comm,
                                              const ProfilerRecord& record) {
  const ThreadId thread = record.thread;
  return std::visit(Overloaded{
                        [&](const TaskSpan& span) { return add_to(sections_.spans, comm, thread, span); },
                        [&](const TaskInfo& info) { return add_to(sections_.details, comm, thread, info); },
                        [&](const NodeInfo& info) { return add_to(sections_.compact, comm, thread, info); },
                        [&](const OpInfo& info) { return add_to(sections_.compact, comm, thread, info); },
                        [&](const Mc2Group& group) { return add_to(sections_.mc2, comm, thread, group); },
                        [&](const CcuInfo& info) {
                          return add_to(sections_.details, comm, thread, std::make_unique<CcuInfo>(info), sizeof info);
                        },
                        [&](const LaunchSpan& span) {
                          if (span.layer == LaunchSpan::Layer::node) return add_to(sections_.spans, comm, thread, span);
                          return add_to(span.layer == LaunchSpan::Layer::acl ? sections_.acl_spans : sections_.op_spans,
                                        comm, thread, span);
                        },
                    },
                    record.content);
}

void GraphCache::note_destroyed(CommId comm) {
  const auto found = owners_.find(comm);
  if (found == owners_.end() || std::exchange(found->second.destroyed, true)) return;
  destroyed_bytes_ += found->second.bytes;
}

template <class Section, class Content>
std::size_t GraphCache::add_to(Section& section, const std::shared_ptr<const CommInfo>& comm, ThreadId thread,
                               Content content, std::size_t bytes_apart) {
  const std::size_t owner_bytes =
      owners_.contains(comm->id) ? 0 : sizeof(CommInfo) + comm->name.size() + comm->members.size() * sizeof(Rank);
  const std::size_t bytes = sizeof(typename Section::value_type) + bytes_apart + owner_bytes;

  // Forgetting walks the whole cache, so it waits until it would free a good part of it.
  std::size_t lost = 0;
  if (bytes_ + bytes > max_bytes_ && destroyed_bytes_ > max_bytes_ / 16) lost = forget_destroyed();
  if (bytes_ + bytes > max_bytes_) return lost + 1;

  Owner& owner = owners_.try_emplace(comm->id, Owner{comm}).first->second;
  section.push_back({comm.get(), thread, std::move(content)});
  owner.bytes += bytes;
  bytes_ += bytes;
  if (owner.destroyed) destroyed_bytes_ += bytes;
  return lost;
}

std::size_t GraphCache::forget_destroyed() {
  const auto forget_in = [&](auto&... section) {
    return (std::erase_if(section, [&](const auto& entry) { return owners_.at(entry.comm->id).destroyed; }) + ...);
  };
  Sections& all = sections_;
  const std::size_t forgotten = forget_in(all.compact, all.mc2, all.acl_spans, all.op_spans, all.spans, all.details);
  std::erase_if(owners_, [](const auto& owner) { return owner.second.destroyed; });
  bytes_ -= std::exchange(destroyed_bytes_, 0);
  return forgotten;
}

}  // namespace hccl_diag::profapi
