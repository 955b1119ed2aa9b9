#include "counters/perf_events.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "support/text.hpp"

namespace hccl_diag::counters {
namespace {

using EventCodes = std::map<std::string, std::pair<std::uint32_t, std::uint64_t>, std::less<>>;

struct NamedCode {
  const char* name;
  std::uint64_t code;
};

constexpr NamedCode hardware_events[] = {
    {"cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-instructions", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"idle-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"idle-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_COUNT_HW_REF_CPU_CYCLES},
};

constexpr NamedCode software_events[] = {
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cs", PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
    {"migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS},
};

constexpr NamedCode caches[] = {
    {"L1-dcache", PERF_COUNT_HW_CACHE_L1D}, {"L1-icache", PERF_COUNT_HW_CACHE_L1I}, {"LLC", PERF_COUNT_HW_CACHE_LL},
    {"dTLB", PERF_COUNT_HW_CACHE_DTLB},     {"iTLB", PERF_COUNT_HW_CACHE_ITLB},     {"branch", PERF_COUNT_HW_CACHE_BPU},
    {"node", PERF_COUNT_HW_CACHE_NODE},
};

constexpr std::uint64_t cache_code(std::uint64_t operation, std::uint64_t result) {
  return operation << 8 | result << 16;
}

constexpr NamedCode cache_accesses[] = {
    {"loads", cache_code(PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_ACCESS)},
    {"load-misses", cache_code(PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_MISS)},
    {"stores", cache_code(PERF_COUNT_HW_CACHE_OP_WRITE, PERF_COUNT_HW_CACHE_RESULT_ACCESS)},
    {"store-misses", cache_code(PERF_COUNT_HW_CACHE_OP_WRITE, PERF_COUNT_HW_CACHE_RESULT_MISS)},
    {"prefetches", cache_code(PERF_COUNT_HW_CACHE_OP_PREFETCH, PERF_COUNT_HW_CACHE_RESULT_ACCESS)},
    {"prefetch-misses", cache_code(PERF_COUNT_HW_CACHE_OP_PREFETCH, PERF_COUNT_HW_CACHE_RESULT_MISS)},
};

EventCodes event_codes() {
  EventCodes codes;
  for (const auto& [name, code] : hardware_events) codes[name] = {PERF_TYPE_HARDWARE, code};
  for (const auto& [name, code] : software_events) codes[name] = {PERF_TYPE_SOFTWARE, code};
  for (const NamedCode& cache : caches) {
    for (const auto& [name, code] : cache_accesses) {
      codes[text("{}-{}", cache.name, name)] = {PERF_TYPE_HW_CACHE, cache.code | code};
    }
  }
  return codes;
}

class GroupParser {
 public:
  explicit GroupParser(std::string_view list) : rest_(list) {}

  std::vector<PerfGroupSpec> groups() {
    std::vector<PerfGroupSpec> groups;
    do {
      groups.push_back(group());
    } while (take(','));
    if (!rest_.empty()) throw SpellingError(text("expected a comma before \"{}\"", rest_));
    return groups;
  }

 private:
  PerfGroupSpec group() {
    PerfGroupSpec group;
    const bool braced = take('{');
    do {
      group.events.push_back(event());
      if (!modifiers(group.events.back())) continue;
      if (group.events.size() > 1) throw SpellingError("only a whole group can be pinned; write {a,b}:D");
      group.pinned = true;
    } while (braced && take(','));
    if (!braced) return group;

    if (!take('}')) throw SpellingError("a group lacks its closing brace");
    PerfEvent all;
    group.pinned |= modifiers(all);
    for (PerfEvent& member : group.events) {
      member.user |= all.user;
      member.kernel |= all.kernel;
    }
    return group;
  }

  PerfEvent event() {
    const std::string_view name = word();
    if (name.empty())
      throw SpellingError(rest_.empty() ? "it ends where an event should follow"
                                        : text("expected an event before \"{}\"", rest_));
    if (++events_ > max_events) throw SpellingError(text("more than {} events", max_events));
    if (const auto known = codes_.find(name); known != codes_.end()) {
      return {std::string(name), known->second.first, known->second.second};
    }
    std::uint64_t code = 0;
    const auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(), code, 16);
    if (name[0] == 'r' && error == std::errc() && end == name.data() + name.size()) {
      return {std::string(name), PERF_TYPE_RAW, code};
    }
    if (name.find('/') != std::string_view::npos)
      throw SpellingError("give a PMU's event by its raw code, as in r01a2");
    throw SpellingError(text("there is no event \"{}\"", name), name);
  }

  /// Returns whether "D" was among them.
  bool modifiers(PerfEvent& event) {
    if (!take(':')) return false;
    const std::string_view letters = word();
    if (letters.empty() || letters.find_first_not_of("ukD") != std::string_view::npos) {
      throw SpellingError(text("\":{}\" is no modifier; there are u, k and D", letters));
    }
    event.user = letters.find('u') != std::string_view::npos;
    event.kernel = letters.find('k') != std::string_view::npos;
    return letters.find('D') != std::string_view::npos;
  }

  std::string_view word() {
    skip_spaces();
    const std::string_view word = rest_.substr(0, rest_.find_first_of("{},: "));
    rest_.remove_prefix(word.size());
    return word;
  }

  bool take(char wanted) {
    skip_spaces();
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(' '))); }

  const EventCodes codes_ = event_codes();
  std::string_view rest_;
  std::size_t events_ = 0;
};

}  // namespace

bool PerfEvent::happens_in_kernel() const {
  return type == PERF_TYPE_SOFTWARE &&
         (config == PERF_COUNT_SW_CONTEXT_SWITCHES || config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

std::string PerfEvent::label() const { return user == kernel ? name : name + (user ? ":u" : ":k"); }

std::vector<PerfGroupSpec> parse_groups(std::string_view list) { return GroupParser(list).groups(); }

std::vector<std::string> event_names() {
  std::vector<std::string> names;
  for (const auto& [name, code] : event_codes()) names.push_back(name);
  return names;
}

}  // namespace hccl_diag::counters
