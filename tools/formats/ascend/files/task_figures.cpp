#include <algorithm>
#include <map>
#include <tuple>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/timed_ops.hpp"

namespace hccl_diag::ascend {
namespace {

using Plane = std::vector<const Task*>;

struct Transfer {
  const Task* first = nullptr;
  std::string_view transport;  ///< "LOCAL" for a copy on the chip.
  double megabytes = 0;
  double ms = 0;
};

/// A plane's transfers, and its waits outside them.
struct PlaneWork {
  std::vector<Transfer> transfers;
  std::vector<const Task*> waits;
};

double ms_between(const Task& first, const Task& last) { return (last.end_ns - first.begin_ns) / 1e6; }

/// The transport of a task that is a whole transfer, or nothing.
std::string_view transport_of_copy(const Task& task) {
  if (is_ub_transfer(task)) return "UB";
  if (task.name != "Memcpy" && task.name != "Reduce_Inline") return {};
  if (task.link == "ON_CHIP") return "LOCAL";
  if (task.transport == "ROCE") return "RDMA";
  if (task.transport != "SDMA") return {};
  if (task.link == "HCCS" || task.link == "HCCS_SW") return "HCCS";
  return task.link == "PCIE" || task.link == "SIO" ? task.link : "SDMA";
}

/// An RDMA transfer is a run of payloads and the `handshake` tasks after it.
PlaneWork work_of(const Plane& plane, std::size_t handshake) {
  PlaneWork work;
  for (std::size_t index = 0; index < plane.size(); ++index) {
    const Task& task = *plane[index];
    if (task.rdma_payload) {
      double megabytes = 0;
      for (; index < plane.size() && plane[index]->rdma_payload; ++index) megabytes += plane[index]->bytes / 1e6;
      if (--index + handshake >= plane.size()) continue;
      index += handshake;
      work.transfers.push_back({&task, "RDMA", megabytes, ms_between(task, *plane[index])});
    } else if (const std::string_view transport = transport_of_copy(task); !transport.empty()) {
      work.transfers.push_back({&task, transport, task.bytes / 1e6, ms_between(task, task)});
    } else if (task.name == "Notify_Wait") {
      work.waits.push_back(&task);
    }
  }
  return work;
}

bool involves_peers(const PlaneWork& work) {
  return !work.waits.empty() || std::any_of(work.transfers.begin(), work.transfers.end(),
                                            [](const Transfer& transfer) { return transfer.transport != "LOCAL"; });
}

/// The work of the op's main stream. Files that do not mark it have it on the lowest plane, or, where that holds only
/// local copies, on the next.
const PlaneWork& master_work(std::span<const Task> tasks, const std::map<std::int32_t, PlaneWork>& planes) {
  const auto marked = std::find_if(tasks.begin(), tasks.end(), [](const Task& task) { return task.on_master; });
  if (marked != tasks.end() && involves_peers(planes.at(marked->plane))) return planes.at(marked->plane);
  const auto first =
      std::find_if(planes.begin(), planes.end(), [](const auto& plane) { return involves_peers(plane.second); });
  return (first == planes.end() ? planes.begin() : first)->second;
}

void add_master_times(const PlaneWork& master, OpTimes& times) {
  times.transit_ms = times.wait_ms = times.synchronization_ms = 0;
  std::int64_t first_transfer_ns = std::numeric_limits<std::int64_t>::max();
  for (const Transfer& transfer : master.transfers) {
    if (transfer.transport == "LOCAL") continue;
    times.transit_ms += transfer.ms;
    first_transfer_ns = std::min(first_transfer_ns, transfer.first->begin_ns);
  }
  for (const Task* wait : master.waits) {
    times.wait_ms += ms_between(*wait, *wait);
    if (wait->begin_ns < first_transfer_ns) times.synchronization_ms += ms_between(*wait, *wait);
  }
  times.idle_ms = times.elapse_ms - times.transit_ms - times.wait_ms;
  times.compute_ratios();
}

void add_traffic(std::string_view transport, const std::vector<Transfer>& transfers, Profile& profile) {
  const bool is_sum = transport == "SDMA";
  Traffic traffic{transport};
  std::map<double, Packets> by_size;
  double count = 0;
  double large = 0;
  for (const Transfer& transfer : transfers) {
    const bool in_server = transfer.transport != "RDMA" && transfer.transport != "UB" && transfer.transport != "LOCAL";
    if (is_sum ? !in_server : transfer.transport != transport) continue;
    traffic.megabytes += transfer.megabytes;
    traffic.ms += transfer.ms;
    ++count;
    if (is_sum) continue;
    large += transfer.megabytes > (transport == "RDMA" ? 0.5 : 32) ? 1 : 0;
    Packets& packets = by_size[transfer.megabytes];
    packets = {transfer.megabytes, packets.count + 1, packets.ms + transfer.ms};
  }
  if (count == 0) return;
  profile.list_transport(transport);
  traffic.bandwidth = rounded_ratio(traffic.megabytes, traffic.ms);
  traffic.large_packet_ratio = rounded_ratio(large, count);
  for (const auto& [size, packets] : by_size) profile.packets.push_back(packets);
  traffic.packets = Run::since(profile.packets.size() - by_size.size(), profile.packets);
  profile.traffic.push_back(traffic);
}

void add_links(const OpKey& key, const std::vector<Transfer>& transfers, std::vector<Link>& links) {
  std::map<std::pair<std::int32_t, std::int32_t>, Link> by_ranks;
  for (const Transfer& transfer : transfers) {
    const Link fresh = link_between(key, transfer.first->local_rank, transfer.first->remote_rank);
    Link& link = by_ranks.try_emplace({fresh.source, fresh.target}, fresh).first->second;
    link.transport = transfer.transport;
    link.megabytes += transfer.megabytes;
    link.ms += transfer.ms;
  }
  for (const auto& [ranks, link] : by_ranks) links.push_back(link);
}

}  // namespace

Link link_between(const OpKey& key, std::int64_t source, std::int64_t target) {
  const std::int32_t from = rank_or_none(source);
  return {.key = key, .source = from, .target = rank_or_none(target) < 0 ? from : rank_or_none(target)};
}

std::vector<Link> link_statistics(const std::vector<Link>& per_op, TextPool& text,
                                  std::string (*type_of)(std::string_view)) {
  using Kind = std::tuple<std::string_view, bool, std::string_view, std::string, std::int32_t, std::int32_t>;
  std::map<Kind, std::vector<std::pair<double, const Link*>>> by_kind;
  for (const Link& link : per_op) {
    const OpKey& key = link.key;
    by_kind[{key.step, key.p2p, key.group, type_of(key.name), link.source, link.target}].emplace_back(
        rounded_ratio(link.megabytes, link.ms), &link);
  }

  std::vector<Link> statistics;
  for (auto& [kind, ops] : by_kind) {
    std::stable_sort(ops.begin(), ops.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
    const std::string& type = std::get<std::string>(kind);
    const auto add = [&](std::string_view statistic, const Link& picked) -> Link& {
      Link& link = statistics.emplace_back(picked);
      link.op_name = picked.key.name;
      link.key.name = text.intern(type + std::string(statistic));
      return link;
    };
    add("-top1", *ops.front().second);
    add("-middle", *ops[ops.size() / 2].second);
    for (std::size_t from_end = 1; from_end <= std::min<std::size_t>(ops.size(), 3); ++from_end) {
      add("-bottom" + std::to_string(from_end), *ops[ops.size() - from_end].second);
    }
    Link& total = add("-total", *ops.front().second);
    total.op_name = {};
    for (std::size_t index = 1; index < ops.size(); ++index) {
      total.megabytes += ops[index].second->megabytes;
      total.ms += ops[index].second->ms;
    }
  }
  return statistics;
}

bool is_ub_transfer(const Task& task) {
  return (task.transport == "UB" || task.transport == "UBoE") && task.bytes > 0 && task.link != "ON_CHIP" &&
         !task.name.starts_with("Notify");
}

Op figures_from_tasks(const TimedOp& timed, Profile& profile, std::vector<Link>& links) {
  const std::int64_t whole_us = timed.begin_ns / 1000;
  Op op{timed.key, {whole_us + timed.begin_ns % 1000 / 1e3, (timed.end_ns - timed.begin_ns) / 1e6}};
  const std::span<const Task> tasks = timed.tasks.of(profile.tasks);
  if (tasks.empty()) return op;

  std::map<std::int32_t, Plane> planes;
  for (const Task& task : tasks) planes[task.plane].push_back(&task);
  std::map<std::int32_t, PlaneWork> work;
  std::vector<Transfer> transfers;
  for (const auto& [id, plane] : planes) {
    const PlaneWork& done = work[id] = work_of(plane, timed.key.p2p ? 2 : 4);
    transfers.insert(transfers.end(), done.transfers.begin(), done.transfers.end());
  }
  add_master_times(master_work(tasks, work), op.times);
  const std::size_t first_traffic = profile.traffic.size();
  for (const char* transport : {"RDMA", "HCCS", "PCIE", "SDMA", "SIO", "UB"})
    add_traffic(transport, transfers, profile);
  op.traffic = Run::since(first_traffic, profile.traffic);
  add_links(timed.key, transfers, links);
  return op;
}

void derive_all_figures(Profile& profile) {
  for (const char* transport : {"RDMA", "HCCS", "PCIE", "SDMA", "SIO"}) profile.list_transport(transport);
  std::vector<Link> links;
  profile.ops.clear();
  for (const TimedOp& timed : profile.timed_ops) profile.ops.push_back(figures_from_tasks(timed, profile, links));
  profile.links = link_statistics(links, profile.text);
}

}  // namespace hccl_diag::ascend
