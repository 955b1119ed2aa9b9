#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

struct BatchSizes {
  std::int64_t prefills = 0;
  std::int64_t decodes = 0;
  double prefill_tokens = 0;
  double decode_tokens = 0;
};

/// An event that forms a batch or runs one.
struct BatchEvent {
  enum class Kind : std::uint8_t { schedule, exec, preprocess, forward, draft };

  const Event* event = nullptr;
  Kind kind = Kind::schedule;
  std::uint32_t key = 0;   ///< Equal for events that name the same requests in the same order.
  std::uint32_t list = 0;  ///< Equal when their entries' fields agree as well. Both are below the number of events.
  /// False for the work a prefill or decode node logs on behalf of the other, which latencies must not count.
  bool fits_role = true;
  const Event* formed_by = nullptr;  ///< The latest schedule event with the same key; itself for a schedule event.
  std::int64_t batch_id = 0;         ///< Counts schedule events from 1. 0 for an event that belongs to none.

  /// An entry that does not tell its phase has the one that its scheduler gave it. A plain id has the phase
  /// that the event states, and is not counted if the event states none.
  BatchSizes sizes() const;
};

struct Batches {
  std::string_view schedule_name;  ///< What this recording's framework calls the forming of a batch.
  std::vector<BatchEvent> events;  ///< In start order.

  /// Whether the scheduler recorded how many tokens it scheduled.
  bool count_tokens() const;
};

Batches find_batches(const Recording& recording);

/// One run of the draft model in speculative decoding.
struct Draft {
  struct Outcome {
    double drafted = 0;
    std::optional<double> accepted;  ///< Empty if the recording ends before the tokens are verified.
  };

  const BatchEvent* batch = nullptr;
  const BatchEvent* previous_run = nullptr;  ///< The latest `modelExec` of its file that had ended by its start.
  std::vector<Outcome> outcomes;             ///< One per entry.

  std::optional<double> accepted_ratio() const;

  /// Element p is the share of requests that kept their p-th drafted token, among those that drafted one.
  std::vector<double> accepted_ratio_by_position() const;
};

/// Returns the drafts in the order of their start.
std::vector<Draft> find_drafts(const Recording& recording, const Batches& batches);

}  // namespace hccl_diag::serving
