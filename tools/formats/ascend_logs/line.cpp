#include "formats/ascend_logs/line.hpp"

#include <algorithm>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_time.hpp"

namespace hccl_diag::collectives::logs {
namespace {

constexpr std::size_t longest_prefix = 160;

std::uint32_t pid_of(std::string_view text) {
  const std::uint64_t pid = leading_number(text).value_or(0);
  return pid <= UINT32_MAX ? static_cast<std::uint32_t>(pid) : 0;
}

bool is_number(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

/// Ray's "(Actor pid=12, ip=10.0.0.1)" and vLLM's "(Worker_TP3 pid=12)". A rank in it is one of some group.
std::size_t take_parenthesis(std::string_view text, Prefix& prefix) {
  const std::size_t end = text.find(')');
  const std::string_view inside = text.substr(0, end);
  if (end == std::string_view::npos || !contains(inside, "pid=")) return 0;
  prefix.pid = pid_of(after(inside, "pid="));
  if (const std::string_view address = after(inside, "ip="); !address.empty()) prefix.node = before(address, ",");
  return end + 1;
}

/// PyTorch's "[rank3]:", torchrun's "[default3]:", kubectl's "[pod/name/container]" and mpirun's "[1,3]<stderr>:".
std::size_t take_bracket(std::string_view text, Prefix& prefix) {
  const std::size_t end = text.find(']');
  if (end == std::string_view::npos) return 0;
  const std::string_view inside = text.substr(1, end - 1);
  const std::string_view rest = text.substr(end + 1);
  if (inside.starts_with("pod/")) {
    prefix.node = before(inside.substr(4), "/");
    return end + 1;
  }
  if (rest.starts_with("<stdout>:") || rest.starts_with("<stderr>:")) {
    prefix.node = inside;
    return end + 10;
  }
  if (!rest.starts_with(':') || inside.empty() || !is_digit(inside.back())) return 0;
  if (inside.starts_with("rank") && is_number(inside.substr(4))) {
    prefix.rank = leading_id(inside.substr(4)).value_or(no_rank);
  } else {
    prefix.label = inside;
  }
  return end + 2;
}

/// Slurm's "12: ", pdsh's "node12: ", and the time and stream that Kubernetes writes.
std::size_t take_word(std::string_view text, Prefix& prefix) {
  const std::string_view word = text.substr(0, text.find(' '));
  if (word.size() > 19 && word[4] == '-' && word[10] == 'T') {
    const std::string_view rest = text.substr(word.size());
    return word.size() + (rest.starts_with(" stdout ") || rest.starts_with(" stderr ") ? 9 : 0);
  }
  const auto is_name_letter = [](char letter) { return is_word_letter(letter) || letter == '.' || letter == '-'; };
  const std::string_view name = word.substr(0, word.size() - 1);
  const bool is_node = word.size() > 1 && word.back() == ':' && is_digit(name.back()) && !name.starts_with("EI0") &&
                       !name.starts_with("EJ0") && prefix.size == 0 && std::ranges::all_of(name, is_name_letter);
  if (is_node) prefix.node = name;
  return is_node ? word.size() : 0;
}

}  // namespace

std::optional<Header> find_header(std::string_view line, std::size_t from) {
  constexpr std::size_t time_size = 27;
  constexpr std::size_t longest_start = 96;
  for (std::size_t close = line.find(')', from); close != std::string_view::npos; close = line.find(')', close + 1)) {
    if (close + 2 >= line.size() || line[close + 1] != ':') continue;
    const Time time = cann_time(line.substr(close + 2));
    if (time == 0) continue;
    const std::size_t first = std::max(from, close - std::min(close, longest_start));
    const std::string_view start = line.substr(first, close - first);
    const std::size_t open = start.rfind('(');
    const std::size_t level = start.rfind('[', open);
    if (open == std::string_view::npos || level == std::string_view::npos) continue;
    return Header{.begin = first + level,
                  .end = std::min(line.size(), close + 1 + time_size),
                  .pid = pid_of(start.substr(open + 1)),
                  .time = time,
                  .is_error = start.substr(level).starts_with("[ERROR]"),
                  .is_from_card = start.ends_with("_scheduler") || start.ends_with("hccp_service.bin")};
  }
  return std::nullopt;
}

Prefix read_prefix(std::string_view line) {
  Prefix prefix;
  for (;;) {
    const std::size_t at = line.find_first_not_of(' ', prefix.size);
    if (at == std::string_view::npos) return prefix;
    const std::string_view text = line.substr(at, longest_prefix);
    const std::size_t taken = text[0] == '('   ? take_parenthesis(text, prefix)
                              : text[0] == '[' ? take_bracket(text, prefix)
                                               : take_word(text, prefix);
    if (taken == 0) return prefix;
    prefix.size = std::min(line.size(), at + taken);
  }
}

std::string_view without_colours(std::string_view line, std::string& room) {
  std::size_t escape = line.find('\x1b');
  if (escape == std::string_view::npos) return line;
  room.clear();
  for (; escape != std::string_view::npos; escape = line.find('\x1b')) {
    room.append(line.substr(0, escape));
    std::size_t end = escape + 2;
    while (end < line.size() && line[end] < '@') ++end;
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return room.append(line);
}

}  // namespace hccl_diag::collectives::logs
