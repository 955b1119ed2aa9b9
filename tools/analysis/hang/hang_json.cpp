#include "analysis/coverage/coverage.hpp"
#include "analysis/hang/hang_output.hpp"
#include "analysis/hang/reports/reported_verdict.hpp"
#include "analysis/stacks/stack_output.hpp"

namespace hccl_diag::collectives::hang {
namespace {

std::optional<double> in_milliseconds(std::optional<Time> time) {
  return time ? std::optional(static_cast<double>(*time) / millisecond) : std::nullopt;
}

template <class Value>
std::optional<Value> unless(const Value& unknown, const Value& value) {
  return value == unknown ? std::nullopt : std::optional(value);
}

void write_call_members(JsonWriter& json, const CallName& call) {
  json.member("communicator", call.communicator).member("op", hccl_diag::name_of(call.kind));
  json.member("number", call.number).member("peer", unless(no_rank, call.peer));
  json.member("bytes", unless<std::uint64_t>(0, call.bytes));
}

void write_culprit(JsonWriter& json, const Culprit& culprit) {
  json.begin_object().member("rank", unless(no_rank, culprit.rank)).member("state", name_of(culprit.condition));
  json.member("where", culprit.where ? std::optional(name_of(*culprit.where)) : std::nullopt);
  json.member("card", culprit.card).member("card_error", culprit.card_error);
  json.member("host", unless({}, culprit.host)).member("pid", unless(0U, culprit.pid));
  json.member("exit_status", culprit.exit_status).member("quiet_ms", in_milliseconds(culprit.quiet));
  write_stack(json, culprit.stack);
  if (culprit.last_call) {
    write_call_members(json.begin_object("last_op"), *culprit.last_call);
    json.member("state", collectives::name_of(culprit.last_call->state)).end_object();
  } else {
    json.key("last_op").null();
  }
  json.end_object();
}

void write_mismatch(JsonWriter& json, const Mismatch& mismatch) {
  write_call_members(json.begin_object(), mismatch.call);
  json.member("field", mismatch.field).begin_array("values");
  for (const Mismatch::Side& side : mismatch.sides) {
    json.begin_object().member("value", side.value).member("ranks", side.ranks).end_object();
  }
  json.end_array().end_object();
}

}  // namespace

void write_verdict(JsonWriter& json, const Diagnosis& diagnosis, const Job& job) {
  write_verdict(json, diagnosis, headline_of(diagnosis, job));
}

void write_verdict(JsonWriter& json, const Diagnosis& diagnosis, std::string_view summary) {
  json.member("verdict", name_of(diagnosis.verdict)).member("summary", summary);
  json.begin_array("culprits");
  for (const Culprit& culprit : diagnosis.culprits) write_culprit(json, culprit);
  json.end_array().member("first_to_stop", diagnosis.first_to_stop);
}

void write_diagnosis(JsonWriter& json, const Diagnosis& diagnosis, const Job& job) {
  write_verdict(json, diagnosis, job);
  json.member("victims", diagnosis.victims).member("suspects", diagnosis.suspects).member("cycles", diagnosis.cycles);
  json.begin_array("mismatches");
  for (const Mismatch& mismatch : diagnosis.mismatches) write_mismatch(json, mismatch);
  json.end_array().begin_array("waits");
  for (const BlockedOp& op : diagnosis.blocked_ops) {
    write_call_members(json.begin_object(), op.call);
    json.member("waiting", op.waiting).member("awaited", op.awaited).member("all_entered", op.all_entered);
    json.member("longest_ms", in_milliseconds(op.longest_wait)).end_object();
  }
  json.end_array().member("stall_ms",
                          in_milliseconds(job.has.signs_of_life ? std::optional(diagnosis.stall) : std::nullopt));
  write_evidence(json, diagnosis);
  write_stack_groups(json, stacks_of(diagnosis, job));
  write_coverage(json, job, caveats_of(diagnosis, job));
}

}  // namespace hccl_diag::collectives::hang
