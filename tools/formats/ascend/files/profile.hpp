#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

// What one rank's profile says, in the terms and units of Ascend's files: a megabyte is 10^6 bytes, and megabytes per
// millisecond are GB/s. Every string_view points into the profile's `TextPool` or at a literal.

namespace hccl_diag::collectives {
class TrackBuilder;
}

namespace hccl_diag::ascend {

/// A figure that the file does not have.
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();
inline double or_zero(double figure) { return figure == figure ? figure : 0; }

/// Returns the quotient rounded to four decimals, or 0 if the divisor is 0.
double rounded_ratio(double dividend, double divisor);

inline constexpr std::int32_t max_rank = (1 << 20) - 1;

/// Owns text, which stays where it is when the pool moves.
class TextPool {
 public:
  std::string_view copy(std::string_view text);
  /// Like `copy`, but equal texts share one copy.
  std::string_view intern(std::string_view text);

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::unordered_set<std::string_view> interned_;
};

/// A range of consecutive items in a vector, given by indices so that the vector may grow.
struct Run {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  /// Returns the items that were added to `all` since it had `first` items.
  template <class T>
  static Run since(std::size_t first, const std::vector<T>& all) {
    return {static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(all.size() - first)};
  }
  template <class T>
  std::span<const T> of(const std::vector<T>& all) const {
    return std::span(all).subspan(first, count);
  }
};

/// Transfers of one size.
struct Packets {
  double megabytes = 0;
  double count = 0;
  double ms = 0;
};

/// What an op moved over one kind of link. "SDMA" is the sum of the links inside a server.
struct Traffic {
  std::string_view transport;
  double megabytes = 0;
  double ms = 0;
  double bandwidth = 0;
  double large_packet_ratio = 0;
  Run packets;
};

struct OpTimes {
  double start_us = absent;  ///< Since 1970.
  double elapse_ms = absent;
  double transit_ms = absent;
  double wait_ms = absent;
  double synchronization_ms = absent;  ///< The wait before the first transfer.
  double idle_ms = absent;
  double wait_ratio = absent;
  double synchronization_ratio = absent;

  void compute_ratios();
};

/// How the files name and file an op, or a statistic over ops.
struct OpKey {
  std::string_view step;   ///< "step13", or "step".
  std::string_view name;   ///< "hcom_allReduce__662_0_1", or "allreduce-total".
  std::string_view group;  ///< The communicator's id in decimal; empty in the oldest files.
  bool p2p = false;

  /// "NAME@GROUP".
  std::string text() const;
};

struct Op {
  OpKey key;
  OpTimes times;
  Run traffic;  ///< Transports that it did not use are left out.
};

/// An entry of the link matrix. Ranks count within the communicator.
struct Link {
  OpKey key;
  std::int32_t source = 0;
  std::int32_t target = 0;
  std::string_view transport;
  std::string_view op_name;  ///< The op that a statistic picked.
  double megabytes = 0;
  double ms = 0;
};

/// A device task of an op.
struct Task {
  std::string_view name;
  std::string_view transport;
  std::string_view link;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::uint64_t bytes = 0;
  std::uint64_t notify_id = 0;
  std::int32_t plane = 0;
  std::int32_t local_rank = -1;
  std::int32_t remote_rank = -1;  ///< Negative for the rank itself.
  bool rdma_payload = false;
  bool on_master = false;  ///< False throughout in files that do not say.
};

/// An op as the timeline or the profiler's database has it.
struct TimedOp {
  OpKey key;
  std::string_view group_label;  ///< The string whose hash is the group's id, if known.
  std::string_view data_type;
  std::string_view algorithm;
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::optional<std::uint64_t> count;
  std::int32_t group_size = 0;  ///< 0 if unknown.
  Run tasks;                    ///< By start time.

  /// The count times the size of the data type.
  std::optional<std::uint64_t> bytes() const;
};

/// Where each step's time went, in microseconds.
struct StepTable {
  struct Row {
    std::string step;
    std::vector<double> values;
  };
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

/// A process group of the framework.
struct ParallelGroup {
  std::string label;  ///< "group_name_5".
  std::string role;   ///< "dp", "pp" and so on.
  std::vector<std::int32_t> members;
  bool from_database = false;
  std::int32_t position = -1;  ///< This rank's rank within the group.
};

/// Megatron's parallel sizes.
struct ParallelSizes {
  std::int64_t world = 1;
  std::int64_t tensor = 1;
  std::int64_t pipeline = 1;
  std::int64_t data = 1;
  std::int64_t context = 1;
  std::string json;  ///< All of `distributed_args` but the rank.
};

/// Who took the times of a profile. A real profile has the device's; one that we exported may have the host's.
enum class TimeSource : std::uint8_t {
  device,
  host,    ///< They run from a call to the end that the host saw.
  launch,  ///< Some or all show only how long the host took to launch the work.
};

/// The part of a profile that is small whatever the number of ops.
struct RankFacts {
  std::int32_t rank = 0;
  std::filesystem::path folder;
  std::optional<std::int64_t> device;
  std::string host;
  std::string host_id;
  std::vector<ParallelGroup> groups;
  std::optional<ParallelSizes> sizes;
  StepTable steps;
  TimeSource time_source = TimeSource::device;
};

struct Profile {
  RankFacts facts;
  TextPool text;
  std::vector<std::string_view> transports;  ///< Those that the file lists for each op, used or not.
  std::vector<Op> ops;
  std::vector<Traffic> traffic;
  std::vector<Packets> packets;
  std::vector<Link> links;
  std::vector<TimedOp> timed_ops;  ///< By start time.
  std::vector<Task> tasks;
  std::vector<std::string> problems;                ///< Each names a file that could not be read, and the cause.
  std::vector<std::string> repairs;                 ///< Each names a file whose damage cost nothing.
  std::map<std::int64_t, std::int64_t> step_marks;  ///< When the host began each step, in nanoseconds.
  collectives::TrackBuilder* tracks = nullptr;      ///< If set, it takes the kernels and the host's ranges.

  /// Returns a copy of the name that lives as long as the profile, and adds it to `transports` if it is new.
  std::string_view list_transport(std::string_view name);
};

}  // namespace hccl_diag::ascend
