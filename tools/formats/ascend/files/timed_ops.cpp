#include "formats/ascend/files/timed_ops.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/readers.hpp"
#include "io/input/csv_reader.hpp"
#include "io/input/file.hpp"
#include "io/input/text.hpp"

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

bool is_compute_task(std::string_view type, std::string_view name) {
  constexpr std::array<std::string_view, 6> types = {"AI_", "MIX_", "KERNEL_", "DSA", "DVPP", "AIV"};
  // HCCL runs kernels of its own on the AI CPU and the vector cores.
  constexpr std::array<std::string_view, 4> hccl_names = {"hcom_", "aiv_", "RunAicpu", "Hccl"};
  return std::ranges::any_of(types, [&](std::string_view one) { return type.starts_with(one); }) &&
         std::ranges::none_of(hccl_names, [&](std::string_view one) { return name.starts_with(one); }) &&
         !name.ends_with("AicpuKernel");
}

collectives::Span compute_span(Interval time, std::int64_t launched_ns) {
  return {static_cast<Time>(time.begin_ns), static_cast<Time>(time.end_ns), static_cast<Time>(bounded_ns(launched_ns))};
}

void add_host_range(Profile& profile, std::int64_t thread, Interval time, std::string_view name) {
  if (time.begin_ns == 0 || name.starts_with(step_mark_prefix)) return;
  const bool waits = name.find("aclrtSynchronize") != std::string_view::npos;
  profile.tracks->add_range(static_cast<ThreadId>(thread),
                            {static_cast<Time>(time.begin_ns), static_cast<Time>(time.end_ns)},
                            waits ? collectives::SpanKind::card_wait : collectives::SpanKind::host_work, name);
}

void mark_step(Profile& profile, std::int64_t number, std::int64_t begin_ns) {
  if (number < 0 || begin_ns <= 0) return;
  std::int64_t& mark = profile.step_marks.try_emplace(number, begin_ns).first->second;
  mark = std::min(mark, begin_ns);
}

void read_kernel_csv(const std::filesystem::path& path, Profile& profile) {
  const bool is_msprofs = lower_case(path.filename().string()).starts_with("op_summary");
  const std::vector<std::string_view> headings =
      is_msprofs ? std::vector<std::string_view>{"Op Name", "Task Type", "Task Start Time(us)", "Task Duration(us)"}
                 : std::vector<std::string_view>{"Name", "Accelerator Core", "Start Time(us)", "Duration(us)"};
  CsvReader csv(read_text(path, gibibyte), path, headings);
  std::array<std::size_t, 4> columns{};
  std::ranges::transform(headings, columns.begin(), [&](std::string_view heading) { return csv.column(heading); });
  const auto [name, type, start, duration] = columns;
  const std::optional<std::size_t> stream = csv.find_column("Stream ID");
  const std::optional<std::size_t> step = csv.find_column("Step ID");
  while (csv.next_row()) {
    const std::int64_t begin = bounded_ns(csv.optional_number(start).value_or(0) * 1000);
    if (begin == 0 || !is_compute_task(csv.text(type), csv.text(name))) continue;
    const Interval time{begin, bounded_ns(begin + bounded_ns(csv.optional_number(duration).value_or(0) * 1000))};
    profile.tracks->add_work(static_cast<std::uint32_t>(stream ? parse_integer(csv.text(*stream)).value_or(0) : 0),
                             compute_span(time), csv.text(name));
    if (step) mark_step(profile, parse_integer(csv.text(*step)).value_or(-1), begin);
  }
}

}  // namespace hccl_diag::ascend
