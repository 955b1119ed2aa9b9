#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "serving/analysis/batches.hpp"
#include "serving/model/recording.hpp"

namespace hccl_diag::serving {

/// What the recording tells about one request. Times are in microseconds; what it does not tell is left empty.
struct Request {
  RequestId id = 0;
  bool has_own_events = false;  ///< False if it is only ever named together with others.
  const Event* arrival = nullptr;
  std::optional<double> prompt_tokens;
  std::optional<double> reply_tokens;
  const Value* cache_hit_rate = nullptr;
  std::vector<Interval> waits;
  std::optional<Interval> until_first_token;
  std::optional<Interval> lifetime;   ///< From arrival to completion.
  std::optional<double> last_output;  ///< Known for an unfinished request too, if it streams its reply.

  std::optional<double> total_wait() const;
};

/// Returns every request of the recording, indexed by its id.
std::vector<Request> find_requests(const Recording& recording, const Batches& batches);

/// The stages of a request. At every moment between its arrival and its end it is in exactly one.
enum class Stage : std::uint8_t {
  front_end,        ///< Before it first reaches a queue or a batch: parsing and tokenizing.
  queued,           ///< Waiting, preempted or swapped out.
  prefill,          ///< In a prefill batch, from its forming to the end of its run.
  kv_transfer,      ///< Its cache is pulled from the prefill node.
  decode,           ///< In a decode batch, from its forming to the end of its run.
  between_batches,  ///< Admitted but in no batch, as while others' prefills run.
  response,         ///< After its last batch.
};

inline constexpr std::array<std::string_view, 7> stage_names = {
    "front end", "queued", "prefill", "KV transfer", "decode", "between batches", "response"};

struct SlowRequest {
  const Request* request = nullptr;
  double lifetime = 0;
  std::array<double, stage_names.size()> by_stage{};  ///< Microseconds, which add up to the lifetime.
};

/// The `count` finished requests that lived longest, slowest first.
std::vector<SlowRequest> find_slowest_requests(const Recording& recording, const Batches& batches,
                                               const std::vector<Request>& requests, std::size_t count);

}  // namespace hccl_diag::serving
