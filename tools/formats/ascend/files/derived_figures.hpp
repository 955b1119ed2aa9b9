// Figures that msprof would work out from a timeline: each op's times and links, and each step's overlap.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::ascend {

/// A link without traffic. A target that is no rank, such as 0xFFFFFFFF, means the source itself.
Link link_between(const OpKey& key, std::int64_t source, std::int64_t target);

/// Turns links per op into PyTorch's form: for each type of op and link, the fastest op ("top1"), the median
/// ("middle"), the three slowest ("bottom1" to "bottom3") and the sum ("total"). `type_of` takes an op's name.
std::vector<Link> link_statistics(const std::vector<Link>& per_op, TextPool& text,
                                  std::string (*type_of)(std::string_view) = matrix_type_of);

/// Whether a task moves data over Unified Bus. msprof's own figures leave these out.
bool is_ub_transfer(const Task& task);

/// Works out an op's times and traffic from its tasks as `msprof --analyze` does, but with transfers over Unified Bus.
/// Traffic and packets are added to the profile, and the op's links to `links`. Without tasks, only the start and the
/// elapsed time are known.
Op figures_from_tasks(const TimedOp& timed, Profile& profile, std::vector<Link>& links);

/// Fills the profile's ops and links from its timed ops.
void derive_all_figures(Profile& profile);

/// A column of the step table, as the CSV file and the databases name it.
struct StepColumn {
  std::string_view heading;
  std::string_view sql_name;
};

inline constexpr std::array<StepColumn, 9> step_columns{{
    {"Computing", "computing"},
    {"Communication(Not Overlapped)", "communication_not_overlapped"},
    {"Overlapped", "overlapped"},
    {"Communication", "communication"},
    {"Free", "free"},
    {"Stage", "stage"},
    {"Bubble", "bubble"},
    {"Communication(Not Overlapped and Exclude Receive)", "communication_not_overlapped_and_exclude_receive"},
    {"Preparing", "preparing"},
}};

/// In microseconds.
struct Overlap {
  double computing = 0;
  double communication = 0;
  double not_overlapped = 0;  ///< Communication with no computing beside it.
  double free = 0;
};

struct Interval {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
};

Overlap overlap_of(std::vector<Interval> computing, const std::vector<TimedOp>& ops);

/// A table whose one row covers the whole profile. The time in receives is the bubble.
StepTable whole_run_table(const Overlap& overlap, const std::vector<TimedOp>& ops);

}  // namespace hccl_diag::ascend
