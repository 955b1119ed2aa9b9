#include <algorithm>
#include <cmath>

#include "export/cluster/overview.hpp"

namespace hccl_diag::cluster {

void OpTotals::Sum::add(const ascend::Packets& more) {
  ascend::Packets& sum = packets[more.megabytes];
  sum = {more.megabytes, sum.count + more.count, sum.ms + more.ms};
}

OpTotals::Sum& OpTotals::sum_for(std::string_view transport) {
  const auto found =
      std::find_if(sums_.begin(), sums_.end(), [&](const Sum& sum) { return sum.transport == transport; });
  return found != sums_.end() ? *found : sums_.emplace_back(Sum{std::string(transport)});
}

void OpTotals::add(const ascend::OpTimes& times) {
  using ascend::OpTimes;
  for (const auto field : {&OpTimes::elapse_ms, &OpTimes::transit_ms, &OpTimes::wait_ms, &OpTimes::synchronization_ms,
                           &OpTimes::idle_ms}) {
    if (!std::isnan(times.*field)) times_.*field = ascend::or_zero(times_.*field) + times.*field;
  }
}

void OpTotals::add(const ascend::Op& op, const ascend::Profile& profile) {
  if (sums_.empty()) {
    for (const std::string_view transport : profile.transports) sum_for(transport);
  }
  add(op.times);
  for (const ascend::Traffic& traffic : op.traffic.of(profile.traffic)) {
    Sum& sum = sum_for(traffic.transport);
    sum.megabytes += traffic.megabytes;
    sum.ms += traffic.ms;
    for (const ascend::Packets& packets : traffic.packets.of(profile.packets)) sum.add(packets);
  }
}

void OpTotals::add(const OpTotals& other) {
  add(other.times_);
  for (const Sum& more : other.sums_) {
    Sum& sum = sum_for(more.transport);
    sum.megabytes += more.megabytes;
    sum.ms += more.ms;
    for (const auto& [size, packets] : more.packets) sum.add(packets);
  }
}

ascend::OpTimes OpTotals::times() const {
  ascend::OpTimes times = times_;
  times.compute_ratios();
  return times;
}

std::vector<OpTotals::Transport> OpTotals::transports() const {
  std::vector<Transport> transports;
  for (const Sum& sum : sums_) {
    Transport& transport = transports.emplace_back();
    transport.traffic = {sum.transport, sum.megabytes, sum.ms, ascend::rounded_ratio(sum.megabytes, sum.ms),
                         ascend::absent};
    for (const auto& [size, packets] : sum.packets) transport.packets.push_back(packets);
  }
  return transports;
}

}  // namespace hccl_diag::cluster
