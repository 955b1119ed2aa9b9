#include "analysis/hang/hang_output.hpp"
#include "live/watch/watch_output.hpp"

namespace hccl_diag::collectives::watch {

std::string json_line(const Status& status, Time now) {
  const Job& job = status.job;
  StringSink out;
  JsonWriter json(out);
  json.begin_object().member("time_ns", now);
  json.member("attempt", job.attempt == 0 ? std::nullopt : std::optional(job.attempt));
  hang::write_verdict(json, status.diagnosis, status.summary);
  json.member("world_size", job.world_size).member("missing_ranks", job.missing_ranks).end_object();
  out.put('\n');
  return out.take();
}

}  // namespace hccl_diag::collectives::watch
