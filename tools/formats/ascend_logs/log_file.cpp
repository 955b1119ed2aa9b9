#include "formats/ascend_logs/log_file.hpp"

#include <algorithm>
#include <cstring>

#include "formats/ascend_logs/fields.hpp"
#include "formats/ascend_logs/log_scanner.hpp"
#include "formats/ascend_logs/log_time.hpp"
#include "formats/ascend_logs/messages.hpp"
#include "io/error.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::collectives::logs {
namespace {

/// A longer line is read in pieces.
constexpr std::size_t block_bytes = 256 << 10;
constexpr std::string_view status_stem = "torch_hccl_status-";

bool is_wide_text(std::string_view head) { return head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"); }

/// A crash may leave zeros in a log, but not in its first line.
bool is_binary(std::string_view head) { return contains(before(head.substr(0, 512), "\n"), std::string_view("\0", 1)); }

std::vector<Writer> read_lines(const std::filesystem::path& path, const WarningSink& warn) {
  LogScanner scanner(path);
  InputStream input(path);
  const bool is_compressed = input.compressed();
  const auto block = std::make_unique_for_overwrite<char[]>(block_bytes);
  std::size_t held = 0;
  bool is_first = true;
  for (bool has_more = true; has_more; is_first = false) {
    // What zlib unpacks before it meets damage stays in the block, and ends where the zeros begin.
    if (is_compressed) std::memset(&block[held], 0, block_bytes - held);
    try {
      held += input.read(&block[held], block_bytes - held);
    } catch (const Error& error) {
      const std::string_view intact(block.get(), is_compressed ? strnlen(block.get(), block_bytes) : held);
      scanner.scan(intact.substr(0, intact.rfind('\n') + 1));
      std::vector<Writer> writers = std::move(scanner).finish(true);
      if (!writers.empty()) warn(fmt::format("{}; read what precedes that", error.what()));
      return writers;
    }
    std::string_view text(block.get(), held);
    has_more = held == block_bytes;
    if (is_first && is_wide_text(text)) {
      scanner.scan(read_text(path, 256 * mebibyte));
      break;
    }
    if (is_first && pid_in_plog_name(path) == 0 && is_binary(text)) return {};
    const std::size_t last_feed = has_more ? text.rfind('\n') : std::string_view::npos;
    const std::size_t whole = last_feed == std::string_view::npos ? held : last_feed + 1;
    text = text.substr(0, whole);
    scanner.scan(text.substr(is_first && text.starts_with(utf8_mark) ? utf8_mark.size() : 0));
    held -= whole;
    std::memmove(block.get(), block.get() + whole, held);
  }
  return std::move(scanner).finish(false);
}

Entry entry_of_last_op(simdjson::dom::element group, const std::filesystem::path& path) {
  const auto text_of = [&](std::string_view key) { return json_text(group, key).value_or(""); };
  const std::optional<std::int64_t> id = json_integer(group, "pg_id");
  Entry entry{.report = text_of("status") == "start" ? Report::Kind::inside_op : Report::Kind::past_op,
              .comm = "group_name_" + (id ? std::to_string(*id) : std::string(text_of("pg_id"))),
              .members = all_ids(text_of("comm_ids")),
              .op = {.kind = op_kind_of(text_of("op_type")), .counter = ReportedOp::Counter::framework},
              .quotes = {{path, 1, simdjson::minify(group).substr(0, 600)}}};
  if (const auto number = json_integer(group, "seq"); number >= 0) entry.op.number = *number;
  if (text_of("comm_ids") == "all") entry.detail = "all";
  return entry;
}

/// Its name is "torch_hccl_status-<rank>_<master>_<device>_<ranks>_<pid>_<milliseconds>.log".
std::vector<Writer> read_status(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::string_view rest = name;
  std::uint64_t numbers[4] = {};
  for (std::size_t index = std::size(numbers); index-- > 0;) {
    const std::size_t at = rest.rfind('_');
    const auto number = at == std::string_view::npos ? std::nullopt : leading_number(rest.substr(at + 1));
    if (!number) fail("{}: its name lacks the rank, card and pid that torch_npu gives a status file", path.string());
    numbers[index] = *number;
    rest = rest.substr(0, at);
  }
  const std::optional<Rank> rank = leading_id(after(rest, status_stem));
  const Time started = from_epoch(std::min<Time>(numbers[3], end_of_time / millisecond / 4) * millisecond);
  Writer writer{.origin = path, .pid = static_cast<std::uint32_t>(numbers[2]), .rank = rank.value_or(no_rank)};
  writer.entries.push_back({.kind = Entry::Kind::status_file,
                            .order = started,
                            .root = std::string(after(after(rest, status_stem), "_")),
                            .size = leading_id(std::to_string(numbers[1])).value_or(0),
                            .card = {.logical = leading_id(std::to_string(numbers[0]))}});

  JsonReader reader;
  const simdjson::dom::element status = reader.read(path, 16 * mebibyte);
  simdjson::dom::array groups;
  if (status["last_comm_op"].get(groups) != simdjson::SUCCESS) fail("{}: has no list \"last_comm_op\"", path.string());
  for (const simdjson::dom::element group : groups) writer.entries.push_back(entry_of_last_op(group, path));

  LogScanner scanner(path);
  scanner.scan(json_text(status, "exception_message").value_or(""));
  for (Writer& other : std::move(scanner).finish(false)) {
    for (Entry& entry : other.entries) {
      for (Quote& quote : entry.quotes) quote.line = 1;
      writer.entries.push_back(std::move(entry));
    }
  }
  for (Entry& entry : writer.entries) entry.order = std::max(entry.order, started);
  return {std::move(writer)};
}

}  // namespace

bool is_named_as_no_log(const std::filesystem::path& path) {
  constexpr std::string_view endings[] = {".capture", ".ring", ".json", ".csv", ".db",  ".html", ".md",  ".py", ".sh",
                                          ".c",       ".cc",   ".cpp",  ".h",   ".hpp", ".tmp",  ".tar", ".tgz"};
  const std::filesystem::path ending = (path.extension() == ".gz" ? path.stem() : path).extension();
  return std::ranges::count(endings, ending.native()) != 0;
}

std::vector<Writer> read_log_file(const InputFile& file, const WarningSink& warn) {
  const bool is_status = file.path().filename().native().starts_with(status_stem);
  try {
    if (!file.is_on_disk()) return {};
    return is_status ? read_status(file.path()) : read_lines(file.path(), warn);
  } catch (const Error& error) {
    const std::uint32_t pid = pid_in_plog_name(file.path());
    if (is_status || pid != 0) warn(error.what());
    return pid != 0 ? LogScanner(file.path()).finish(true) : std::vector<Writer>();
  }
}

}  // namespace hccl_diag::collectives::logs
