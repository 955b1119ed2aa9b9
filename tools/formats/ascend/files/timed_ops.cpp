#include "formats/ascend/files/timed_ops.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "formats/ascend/files/op_name.hpp"

namespace hccl_diag::ascend {

std::int64_t bounded_ns(std::int64_t nanoseconds) { return std::clamp<std::int64_t>(nanoseconds, 0, (1LL << 62) - 1); }

std::int64_t bounded_ns(double nanoseconds) {
  return bounded_ns(std::int64_t{std::llrint(std::clamp(or_zero(nanoseconds), 0.0, 0x1p62))});
}

std::int32_t rank_or_none(std::int64_t number) {
  return number >= 0 && number <= max_rank ? static_cast<std::int32_t>(number) : -1;
}

TimedOp timed_op_named(std::string_view name, std::string_view label, TextPool& text) {
  TimedOp op{.key = {.step = "step", .name = text.intern(name), .p2p = is_point_to_point(name)}};
  if (label.find_first_not_of("0123456789") != std::string_view::npos && label != "N/A") {
    op.group_label = text.intern(label);
    op.key.group = text.intern(group_id_of(label));
  } else {
    op.key.group = text.intern(label.size() > 9 ? label : parse_op_name(name).group_digits);
  }
  return op;
}

void store_timed_ops(std::vector<TimedOp> ops, std::vector<std::pair<std::size_t, Task>> tasks, Profile& profile) {
  std::stable_sort(tasks.begin(), tasks.end(), [](const auto& a, const auto& b) {
    return std::tie(a.first, a.second.begin_ns) < std::tie(b.first, b.second.begin_ns);
  });
  profile.tasks.clear();
  profile.tasks.reserve(tasks.size());
  for (const auto& [op, task] : tasks) {
    Run& run = ops[op].tasks;
    if (run.count++ == 0) run.first = static_cast<std::uint32_t>(profile.tasks.size());
    profile.tasks.push_back(task);
  }
  std::stable_sort(ops.begin(), ops.end(), [](const TimedOp& a, const TimedOp& b) { return a.begin_ns < b.begin_ns; });
  profile.timed_ops = std::move(ops);
}

}  // namespace hccl_diag::ascend
