#include "formats/ascend_logs/messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/phrase_finder.hpp"
#include "support/saved_text/words.hpp"

namespace hccl_diag::collectives::logs {
namespace {

using Text = std::string_view;
using Reported = Report::Kind;
using Counter = ReportedOp::Counter;

std::string server_of(Text text) { return std::string(before(trimmed(text), "%")); }

/// Parses a text such as "10.0.0.1%eth0/3".
Card card_of(Text text) {
  const std::size_t slash = text.rfind('/');
  if (slash == Text::npos) return {};
  return {server_of(text.substr(0, slash)), leading_id(text.substr(slash + 1))};
}

/// Parses a text such as "server 10.0.0.1, device ID 3, device IP 10.1.0.3".
Card card_in_words(Text text) {
  return {.server = server_of(before(after(text, "server "), ",")),
          .physical = leading_id(after(text, "device ID ")),
          .address = std::string(before(before(after(text, "device IP "), ". "), "\n"))};
}

Card card_in_fields(Text text) {
  const Text id = field(text, {"phydevId", "devicePhyId", "devPhyId", "deviceId"});
  return {.server = server_of(field(text, {"server", "serverId"})),
          .physical = contains(id, ".") ? std::nullopt : leading_id(id),
          .logical = leading_id(field(text, {"logicDevId", "deviceLogicId", "devLogicId"})),
          .address = std::string(field(text, {"deviceIp"}))};
}

bool reports(Entry& entry, Reported kind, Text detail = {}) {
  entry.report = kind;
  entry.detail = detail;
  return true;
}

template <Entry::Kind kind>
bool read_mark(Text text, Entry& entry) {
  entry.kind = kind;
  entry.comm = field(text, {"group"});
  return true;
}

bool read_setting(Text text, Entry& entry) {
  entry.kind = contains(text, "EXEC_TIMEOUT") ? Entry::Kind::op_setting : Entry::Kind::link_setting;
  entry.op.number = leading_id(field(after(text, "set by"), {"to"}));
  return entry.op.number.has_value();
}

bool read_identity(Text text, Entry& entry) {
  entry.kind = Entry::Kind::identity;
  entry.card = card_in_fields(text);
  entry.rank = leading_id(field(text, {"userRank"}));
  if (contains(text, "comm error")) entry.card.logical = leading_id(field(text, {"device"}));
  return true;
}

bool read_creation(Text text, Entry& entry) {
  const bool has_ended = contains_any(text, {"success", "succeess", "hcclCommInitInfo", "Key Info"});
  entry.kind = has_ended ? Entry::Kind::creation_end : Entry::Kind::creation;
  (has_ended ? entry.comm : entry.root) = field(text, {"identifier"});
  entry.rank = leading_id(field(text, {"rank"}));
  entry.size = leading_id(field(text, {"ranks", "rankNum", "totalRanks", "rankSize"})).value_or(0);
  entry.card = card_in_fields(text);
  if (contains(text, "hcom init by")) {
    entry.comm = "hccl_world_group";
    entry.card.physical = leading_id(field(text, {"device"}));
  }
  return entry.rank || !entry.comm.empty();
}

bool heartbeat_of(Text status, Entry& entry) {
  const std::string words = lower_case(status);
  if (entry.peers.front().card.server.empty() || !entry.peers.front().card.physical) return false;
  if (contains(words, "lost")) return reports(entry, Reported::heartbeat_lost);
  if (contains(words, "stuck")) return reports(entry, Reported::heartbeat_stuck);
  if (contains(words, "cqe")) return reports(entry, Reported::heartbeat_link_error, "a RoCE error");
  if (contains(words, "opretry"))
    return reports(entry, Reported::heartbeat_link_error, "an op that could not be retried");
  if (contains(words, "inconsistent")) return reports(entry, Reported::heartbeat_inconsistent);
  entry.kind = Entry::Kind::heartbeat_ok;
  return words == "ok";
}

bool read_heartbeat(Text text, Entry& entry) {
  entry.card = card_of(field(text, {"rank"}));
  entry.peers = {{.card = card_of(field(after(text, "]: "), {"rank"}))}};
  return heartbeat_of(field(text, {"status"}), entry);
}

/// HCCL prints only the events that it takes to be of this failure.
bool read_exception_location(Text text, Entry& entry) {
  entry.peers = {{.card = card_of(field(text, {"Location[IP/ID]"}))}};
  entry.time = ctime_time(field(text, {"Arrival Time"}));
  entry.since = entry.time;
  return heartbeat_of(field(text, {"ExceptionType"}), entry);
}

bool read_roce_error(Text text, Entry& entry) {
  entry.card = card_in_fields(before(after(text, "localInfo{"), "}"));
  Card peer = card_in_fields(after(text, "remoteIP{"));
  if (peer.address.empty()) peer.address = field(text, {"ip"});
  entry.peers = {{.card = peer}};
  return reports(entry, Reported::link_error, "a RoCE error");
}

/// The same fields describe an op in a plog, in a card's log and in an error code.
void read_op_fields(Text text, Entry& entry) {
  entry.tag = field(text, {"tag", "algTag"});
  entry.comm = field(text, {"group"});
  entry.size = leading_id(field(text, {"rankSize"})).value_or(0);
  const Text own = field(text, {"rankId", "localRank"});
  entry.rank = leading_id(own);
  const Text remote = field(text, {"remote rank", "Remote rank", "Waiting peer rank", "remoteRank", "peerRankId"});
  if (const auto peer = leading_id(remote.empty() ? after(own, " ") : remote)) entry.peers = {{peer}};
  entry.since = cann_time(field(text, {"timeStamp"}));

  const Text index = field(text, {"index"});
  entry.op.number = leading_number(index.empty() ? field(text, {"opIndex"}) : index);
  if (index.empty()) entry.op.counter = Counter::card;
  if (contains(text, "[AIV]")) entry.op.counter = Counter::vector_core;
  entry.op.count = leading_number(field(text, {"count"}));
  if (const Text type = field(text, {"dataType"}); !leading_number(type)) entry.op.data_type = type;
  entry.op.reduce = field(text, {"reduceType"});
}

bool read_op_part(Text text, Entry& entry) {
  read_op_fields(text, entry);
  const std::string task = lower_case(field(text, {"taskType", "type"}));
  const bool is_copy = contains_any(task, {"memcpy", "sdma"}) || contains(text, "link type:[");
  return reports(entry, is_copy ? Reported::copy_error : Reported::op_timeout);
}

bool read_launch(Text text, Entry& entry) {
  read_op_fields(text, entry);
  entry.op.counter = Counter::launches;
  entry.card.logical = leading_id(field(text, {"deviceLogicId"}));
  return reports(entry, Reported::launched_op);
}

bool read_kernel_failure(Text text, Entry& entry) {
  const Text kernel = field(text, {"kernel_name"});
  entry.card.logical = leading_id(field(text, {"device_id"}));
  // A kernel that communicates may only have been waiting.
  if (contains_any(lower_case(kernel),
                   {"aiv_", "hccl", "allreduce", "all_reduce", "allgather", "all_gather", "alltoall", "all_to_all",
                    "reducescatter", "reduce_scatter", "moedistribute"})) {
    entry.kind = Entry::Kind::failed_task;
    return true;
  }
  return reports(entry, Reported::card_fault,
                 kernel.empty() ? "a kernel failed" : fmt::format("the kernel {} failed", kernel));
}

bool read_failed_task(Text text, Entry& entry) {
  entry.kind = Entry::Kind::failed_task;
  entry.card.logical = leading_id(field(text, {"device_id", "dev_id"}));
  const std::string words = lower_case(after(text, "failed"));
  const bool is_own = contains_any(words, {"aicore", "aivec", "ai core"}) && !contains(words, "timeout");
  return is_own ? reports(entry, Reported::card_fault, "a kernel failed") : true;
}

bool read_memory_fault(Text text, Entry& entry) {
  for (const Text fault :
       {"UCE ERROR", "HBM MULTI BIT ECC ERROR", "SUSPECT MEM ERROR", "HCCS LINK ERROR", "UB LINK ERROR"}) {
    const std::size_t at = text.find(fault);
    if (at != Text::npos && (at == 0 || !is_word_letter(text[at - 1])))
      return reports(entry, Reported::card_fault, fault);
  }
  return false;
}

/// The runtime's words for a rank that another's fault has stopped, and for an op whose retries ran out.
bool read_stopped_op(Text text, Entry& entry) {
  if (contains(text, "RETRY FAILED"))
    return reports(entry, Reported::link_error, "an op that failed again when retried");
  entry.kind = Entry::Kind::failed_task;
  return true;
}

bool read_unjoined(Text text, Entry& entry) {
  if (contains(text, "exchange agent get socket")) return reports(entry, Reported::unreachable_root);
  entry.joined_count = leading_id(field(text, {"total connected num is"})).value_or(0);
  entry.size = leading_id(field(text, {"need connect rankNum is"})).value_or(0);
  const Text joined = after(after(text, "connected rankinfo"), ":");
  entry.joined = all_ids(joined.substr(0, joined.rfind(']') + 1));
  const Text missing =
      contains(text, "connect agent") ? after(text, "connect agent") : after(text, "unconnected ranks");
  if (contains(missing, "]")) {
    for (const Rank rank : all_ids(before(missing, "]"))) entry.peers.push_back({rank});
  }
  return reports(entry, Reported::creation_timeout);
}

bool read_link_timeout(Text text, Entry& entry) {
  if (contains(text, "topo exchange")) return false;
  if (contains(text, "Alloc transports failed")) entry.kind = Entry::Kind::link_detail;
  entry.tag = field(text, {"tag"});
  entry.rank = leading_id(field(text, {"localUserrank", "rank"}));
  entry.card = card_of(field(text, {"localIpAddr"}));
  Peer peer{leading_id(field(text, {"remoteUserrank", "remoteRank", "dst_rank"})),
            card_of(field(text, {"remoteIpAddr"}))};
  if (const auto neighbour = leading_id(field(text, {"remote physic id"}))) peer.card.physical = neighbour;
  if (peer.rank || peer.card.physical) entry.peers = {peer};
  entry.card.logical = leading_id(field(text, {"local logicDevid"}));
  return reports(entry, Reported::link_timeout);
}

/// From "|  10.1.0.2(10)  |  16666  |  10.1.0.1(2)  |  0  |  server  | time out |".
bool read_link_row(Text text, Entry& entry) {
  const Text row = after(text, "|");
  const Text own = after(row, ")");
  if (!contains(after(own, "("), ")") || !contains_any(own, {"client", "server"})) return false;
  entry.rank = leading_id(after(own, "("));
  entry.peers = {{leading_id(after(row, "(")), {.address = std::string(trimmed(before(row, "(")))}}};
  return entry.peers.front().rank && reports(entry, Reported::link_timeout);
}

bool read_link_probe(Text text, Entry& entry) {
  entry.card = card_in_words(before(after(text, "This node"), ")"));
  entry.on_behalf_of = card_in_words(before(after(text, "srcRank ("), ")"));
  const Text target = after(text, "dstRank (");
  if (!contains(target, ")") || !entry.on_behalf_of->physical) return false;
  for (const std::uint32_t id : all_ids(after(before(target, ")"), "device ID "))) {
    entry.peers.push_back({.card = {card_in_words(target).server, id}});
  }
  return reports(entry, Reported::link_timeout);
}

/// A value in brackets, or else the words up to the next comma or full stop.
Text value_after(Text text, std::initializer_list<Text> keys) {
  for (const Text key : keys) {
    const Text rest = after(text, key);
    if (trimmed(rest).starts_with('[')) return field(text.substr(text.find(key)), {key});
    if (!rest.empty()) return trimmed(before(before(before(rest, ","), ". "), "\n"));
  }
  return {};
}

bool read_conflict(Text text, Entry& entry) {
  const auto cleaned = [](Text value) { return std::string(value.substr(0, value.find_last_not_of(". ") + 1)); };
  const bool is_code = !contains(text, "check fail");
  const Text rest = is_code ? text.substr(std::min(text.rfind("parameter "), text.size())) : after(text, "check fail");
  entry.detail =
      is_code ? cleaned(value_after(rest, {"parameter "})) : cleaned(before(after(text, "information "), " check"));
  entry.own_value = cleaned(value_after(rest, {"local rank ", "local end ", "local"}));
  entry.other_value = cleaned(value_after(rest, {"remote rank ", "remote end ", "remote"}));
  entry.comm = is_code ? cleaned(value_after(text, {", group "})) : "";
  entry.tag = field(text, {"tag"});
  entry.report = Reported::argument_conflict;
  return true;
}

const std::map<Text, Text>& own_error_codes() {
  static const std::map<Text, Text> meanings = {{"EI0001", "a bad setting"},
                                                {"EI0003", "a bad argument"},
                                                {"EI0004", "a bad rank table"},
                                                {"EI0007", "a lack of resources"},
                                                {"EI0008", "differing versions"},
                                                {"EI0009", "a transport that did not start"},
                                                {"EI0010", "no peer-to-peer access"},
                                                {"EI0011", "a lack of memory"},
                                                {"EI0014", "a bad rank table"},
                                                {"EI0016", "a bad setting or rank table"},
                                                {"EI0017", "a bad setting or rank table"},
                                                {"EI0019", "a port that is taken"},
                                                {"EI0020", "a port that is taken"},
                                                {"EJ0001", "a network process or port that is down"},
                                                {"EJ0002", "a network process or port that is down"},
                                                {"EJ0003", "a port that is taken"},
                                                {"EJ0004", "a network process or port that is down"}};
  return meanings;
}

bool read_error_code(Text text, Entry& entry) {
  const std::size_t at = std::min(text.find("EI00"), text.find("EJ00"));
  const Text code = text.substr(std::min(at, text.size()), 6);
  if (code == "EI0002" || code == "EI0012") {
    read_op_fields(text, entry);
    if (entry.comm.empty()) entry.comm = field(text, {"communicator"});
    if (contains(entry.comm, "[") || entry.comm == "none") entry.comm.clear();
    return reports(entry, code == "EI0002" ? Reported::op_timeout : Reported::copy_error);
  }
  if (code == "EI0005") return read_conflict(text, entry);
  if (code == "EI0006") return reports(entry, Reported::link_timeout);
  if (code == "EI0015") return read_unjoined(text, entry);
  if (code == "EI0013" || code == "EI0018") {
    entry.card = card_in_words(before(after(text, "Local information"), "Peer information"));
    entry.peers = {{.card = card_in_words(after(text, "Peer information"))}};
    return reports(entry, Reported::link_error, code == "EI0013" ? "a RoCE error" : "a UB error");
  }
  const auto own = own_error_codes().find(code);
  return own != own_error_codes().end() &&
         reports(entry, Reported::own_error, fmt::format("{} ({})", own->second, code));
}

/// Its rank is one of the group, which it names only in some releases.
bool read_watchdog(Text text, Entry& entry) {
  const Text start = before(text, "] Watchdog caught");
  const Text prefix = start.substr(start.rfind('[') + 1);
  entry.rank = leading_id(after(prefix, "Rank "));
  if (const auto group = leading_id(after(prefix, contains(prefix, "PG ID ") ? "PG ID " : "PG "))) {
    // Only the default group has the same number on all ranks, so the other groups are known by their names.
    const auto name = leading_id(after(prefix, contains(prefix, "GUID ") ? "GUID " : "("));
    if (name || *group == 0) entry.comm = fmt::format("group_name_{}", name.value_or(0));
  }
  entry.op = {.kind = op_kind_of(field(text, {"OpType"})),
              .counter = Counter::framework,
              .number = leading_number(field(text, {"SeqNum"})),
              .count = leading_number(field(text, {"NumelIn"}))};
  const Time waited = std::min<Time>(leading_number(after(text, "ran for ")).value_or(0), UINT32_MAX) * millisecond;
  if (waited != 0 && entry.time > waited) entry.since = entry.time - waited;
  return reports(entry, Reported::op_timeout);
}

bool read_death(Text text, Entry& entry) {
  const Text status = field(text, {"exitcode"});
  const auto number = leading_id(status.substr(status.starts_with('-') ? 1 : 0));
  return number && reports(entry, Reported::death,
                           fmt::format(fmt::runtime(status.starts_with('-') ? "signal {}" : "status {}"), *number));
}

std::vector<Text> error_code_phrases() {
  static const std::vector<std::string> phrases = [] {
    std::vector<std::string> all;
    for (const Text series : {"EI000", "EI001", "EI002", "EJ000"}) {
      for (int last = 0; last < 10; ++last) {
        for (const char ending : {':', ')'}) all.push_back(fmt::format("{}{}{}", series, last, ending));
      }
    }
    return all;
  }();
  return {phrases.begin(), phrases.end()};
}

}  // namespace

std::span<const Message> known_messages() {
  using enum Message::Role;
  using Kind = Entry::Kind;
  static const std::vector<Message> messages = {
      {error_code_phrases(), read_error_code, error_code},
      {{"attr init success"}, read_mark<Kind::start>},
      {{"EXEC_TIMEOUT set by", "CONNECT_TIMEOUT set by"}, read_setting},
      {{"Entry-HcclCommInit", "Entry-HcclCreateSubComm", "SetupAgent rankNum", "hcclCommInitInfo",
        "Communicator Key Info", "HcclCreateSubCommConfig success", "HCCL_TRACE]HcclCommInit", "hcom init by"},
       read_creation,
       record},
      {{"LocalRank Key Info"}, read_identity, record},
      {{"comm error, device"}, read_identity},
      {{"comm destroy complete", "hcom destroy complete", "HcclCommDestroy V2 group"},
       read_mark<Kind::destruction>,
       record},
      {{"HcclCommResume:success"}, read_mark<Kind::resumption>},
      {{"Entry-HcclAll", "Entry-HcclReduce", "Entry-HcclBroadcast", "Entry-HcclScatter"}, read_launch, launch},
      {{"by informer rank", "] by rank ["}, read_heartbeat},
      {{"Cluster Exception Location"}, read_exception_location},
      {{"cqe error status", "cqe err status"}, read_roce_error},
      {{"Task from HCCL run failed"}, read_op_part, op_part},
      {{"failed, base information is", "]base information is"}, read_op_part, op_part},
      {{"para information is"}, read_op_part, op_part},
      {{"groupRank information is", "], localRank:["}, read_op_part, op_part},
      {{"opData information is"}, read_op_part, op_part},
      {{"kernel execute failed"}, read_kernel_failure},
      {{"Task run failed, device_id", "fftsplus task execute failed"}, read_failed_task},
      {{"UCE ERROR", "BIT ECC ERROR", "SUSPECT MEM ERROR", "LINK ERROR"}, read_memory_fault},
      {{"HCCL OP RETRY FAILED", "SUSPECT REMOTE ERROR", "FORCE STOP"}, read_stopped_op},
      {{"topo exchange server get", "topo exchange agent get", "DisplayConnectionedRank", "Failed to connect agent"},
       read_unjoined,
       record},
      {{"wait socket establish timeout", "createLink para", "Alloc transports failed", "connected p2p timeout",
        "] get socket timeout"},
       read_link_timeout},
      {{"time out ", "time out|", "no connect"}, read_link_row},
      {{"detects that srcRank"}, read_link_probe},
      {{"CMD information"},
       [](Text text, Entry& entry) { return contains(text, "check fail") && read_conflict(text, entry); }},
      {{"Watchdog caught collective"}, read_watchdog},
      {{"failed (exitcode"}, read_death, death},
  };
  return messages;
}

std::uint64_t find_messages(std::string_view text) {
  static const PhraseFinder finder = [] {
    PhraseFinder all;
    unsigned group = 0;
    for (const Message& message : known_messages()) {
      for (const Text phrase : message.phrases) all.add(phrase, group);
      ++group;
    }
    return all;
  }();
  return finder.find(text);
}

OpKind op_kind_of(std::string_view name) {
  using enum OpKind;
  std::string letters = lower_case(name.substr(0, 40));
  std::erase(letters, '_');
  // A longer name comes before its beginning. A barrier runs as an AllReduce.
  constexpr std::pair<Text, OpKind> kinds[] = {{"allreduce", all_reduce},
                                               {"barrier", all_reduce},
                                               {"allgatherv", all_gather_v},
                                               {"allgather", all_gather},
                                               {"reducescatterv", reduce_scatter_v},
                                               {"reducescatter", reduce_scatter},
                                               {"reduce", reduce},
                                               {"broadcast", broadcast},
                                               {"scatter", scatter},
                                               {"gather", gather},
                                               {"alltoallvc", all_to_all_vc},
                                               {"alltoallv", all_to_all_v},
                                               {"alltoall", all_to_all},
                                               {"worldcommsendrecv", send},
                                               {"send", send},
                                               {"recv", receive},
                                               {"worldbatchsendrecv", batch_send_receive},
                                               {"coalesced", batch_send_receive}};
  const Text stem = Text(letters).substr(letters.starts_with("hcom") ? 4 : 0);
  const auto* found = std::ranges::find_if(kinds, [&](const auto& kind) { return stem.starts_with(kind.first); });
  return found == std::end(kinds) ? unknown : found->second;
}

}  // namespace hccl_diag::collectives::logs
