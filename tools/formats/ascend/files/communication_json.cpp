// communication.json and communication_matrix.json. PyTorch nests them as {STEP: {"p2p" or "collective": {KEY: ...}}};
// msprof writes {KEY: ...}.

#include <cmath>

#include "formats/ascend/files/derived_figures.hpp"
#include "formats/ascend/files/json_keys.hpp"
#include "formats/ascend/files/op_batches.hpp"
#include "formats/ascend/files/op_name.hpp"
#include "formats/ascend/files/readers.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::ascend {
namespace {

namespace dom = simdjson::dom;

constexpr std::uint64_t max_file_bytes = gibibyte;

bool is_key(std::string_view found, std::string_view key) {
  return found.size() == key.size() && (found == key || equal_ignoring_case(found, key));
}

dom::object members_of(dom::element value, std::string_view name) {
  if (dom::object members; value.get(members) == simdjson::SUCCESS) return members;
  fail("is not a communication file: \"{}\" is not an object", name.substr(0, 100));
}

double figure_of(std::string_view name, dom::element value) {
  if (double number = 0; value.get(number) == simdjson::SUCCESS) return number;
  if (value.is_null()) return absent;
  if (const std::optional<double> quoted = json_real(value)) return *quoted;
  fail("\"{}\" is not a number", name.substr(0, 100));
}

double figure_of(dom::key_value_pair member) { return figure_of(member.key, member.value); }

/// Calls `take(key, content)` for each op, and returns whether the file is nested.
template <class Take>
bool for_each_keyed(dom::element root, TextPool& text, const Take& take) {
  const auto take_member = [&](std::string_view step, std::optional<bool> p2p, dom::key_value_pair member) {
    if (is_total(member.key)) return;
    const std::size_t at = member.key.rfind('@');
    const std::string_view group = at == std::string_view::npos ? "" : member.key.substr(at + 1);
    take(OpKey{step, text.copy(member.key.substr(0, at)), text.intern(group),
               p2p ? *p2p : is_point_to_point(member.key)},
         members_of(member.value, member.key));
  };
  bool nested = false;
  for (const dom::key_value_pair outer : members_of(root, "its content")) {
    const dom::object sections = members_of(outer.value, outer.key);
    if (sections.size() == 0) continue;
    if (!is_key(sections.begin().key(), "p2p") && !is_key(sections.begin().key(), "collective")) {
      take_member("step", std::nullopt, outer);
      continue;
    }
    nested = true;
    const std::string_view step = text.intern(outer.key);
    for (const auto [section, ops] : sections) {
      for (const dom::key_value_pair op : members_of(ops, section)) take_member(step, is_key(section, "p2p"), op);
    }
  }
  return nested;
}

void take_times(dom::object members, OpTimes& times) {
  std::size_t next = 0;  // Fields mostly come in their usual order, so the search starts after the last.
  for (const dom::key_value_pair member : members) {
    for (std::size_t tried = 0; tried < keys::time_fields.size(); ++tried) {
      const keys::TimeField& field = keys::time_fields[next++ % keys::time_fields.size()];
      if (!is_key(member.key, field.key)) continue;
      times.*field.member = figure_of(member);
      break;
    }
  }
}

/// Most figures are those of transports that the op did not use, and need no look at their key.
bool says_nothing(dom::element value) {
  if (std::int64_t number = 0; value.get(number) == simdjson::SUCCESS) return number == 0;
  return value.is_object() && dom::object(value).size() == 0;
}

void take_packets(dom::object sizes, std::vector<Packets>& all) {
  for (const auto [size, tally] : sizes) {
    const std::optional<double> megabytes = parse_real(size);
    if (!megabytes) fail("\"{}\" is not a packet size", size.substr(0, 100));
    Packets& packets = all.emplace_back(Packets{*megabytes});
    if (dom::array pair; tally.get(pair) == simdjson::SUCCESS && pair.size() == 2) {
      packets.count = or_zero(figure_of(size, pair.at(0).value_unsafe()));
      packets.ms = or_zero(figure_of(size, pair.at(1).value_unsafe()));
    } else {
      packets.count = or_zero(figure_of(size, tally));  // The oldest files give no time.
    }
  }
}

void take_traffic(dom::object transports, Profile& profile) {
  for (const auto [transport, figures] : transports) {
    Traffic traffic{.transport = profile.list_transport(transport)};
    const std::size_t first_packets = profile.packets.size();
    for (const dom::key_value_pair member : members_of(figures, transport)) {
      if (says_nothing(member.value)) continue;
      if (is_key(member.key, keys::ms)) {
        traffic.ms = or_zero(figure_of(member));
      } else if (is_key(member.key, keys::megabytes)) {
        traffic.megabytes = or_zero(figure_of(member));
      } else if (is_key(member.key, keys::bandwidth)) {
        traffic.bandwidth = or_zero(figure_of(member));
      } else if (is_key(member.key, keys::large_packet_ratio)) {
        traffic.large_packet_ratio = or_zero(figure_of(member));
      } else if (is_key(member.key, keys::packets)) {
        take_packets(members_of(member.value, member.key), profile.packets);
      }
    }
    traffic.packets = Run::since(first_packets, profile.packets);
    if (traffic.megabytes != 0 || traffic.ms != 0 || traffic.packets.count != 0) profile.traffic.push_back(traffic);
  }
}

Link link_of(const OpKey& key, dom::key_value_pair entry, TextPool& text) {
  const std::size_t dash = entry.key.find('-');
  const auto source = parse_integer(entry.key.substr(0, dash));
  const auto target = dash == std::string_view::npos ? std::nullopt : parse_integer(entry.key.substr(dash + 1));
  if (!source || !target) fail("is not a link matrix: \"{}\" does not name two ranks", entry.key.substr(0, 100));
  Link link = link_between(key, *source, *target);
  for (const dom::key_value_pair member : members_of(entry.value, entry.key)) {
    std::string_view name;
    const bool is_text = member.value.get(name) == simdjson::SUCCESS;
    if (is_key(member.key, keys::transport) && is_text) link.transport = text.intern(name);
    if (is_key(member.key, keys::op_name) && is_text) link.op_name = text.intern(name);
    if (is_key(member.key, keys::megabytes)) link.megabytes = or_zero(figure_of(member));
    if (is_key(member.key, keys::ms)) link.ms = or_zero(figure_of(member));
  }
  return link;
}

void take_ops(dom::element root, Profile& profile) {
  for_each_keyed(root, profile.text, [&](const OpKey& key, dom::object content) {
    Op op{key};
    const std::size_t first_traffic = profile.traffic.size();
    for (const auto [name, part] : content) {
      if (is_key(name, keys::times)) take_times(members_of(part, name), op.times);
      if (is_key(name, keys::traffic)) take_traffic(members_of(part, name), profile);
    }
    if (std::isnan(op.times.elapse_ms))
      fail("is not a communication file: \"{}\" has no elapsed time", key.name.substr(0, 100));
    op.traffic = Run::since(first_traffic, profile.traffic);
    profile.ops.push_back(op);
  });
}

}  // namespace

void read_communication_json(const std::filesystem::path& path, Profile& profile) {
  if (for_each_op_batch(path, max_file_bytes, [&](dom::element batch) { take_ops(batch, profile); })) return;
  profile.ops.clear();
  take_ops(JsonReader().read(path, max_file_bytes), profile);
}

void read_matrix_json(const std::filesystem::path& path, Profile& profile) {
  JsonReader reader;
  std::vector<Link> links;
  const bool nested =
      for_each_keyed(reader.read(path, max_file_bytes), profile.text, [&](const OpKey& key, dom::object entries) {
        for (const dom::key_value_pair entry : entries) links.push_back(link_of(key, entry, profile.text));
      });
  profile.links = nested ? std::move(links) : link_statistics(links, profile.text);
}

}  // namespace hccl_diag::ascend
