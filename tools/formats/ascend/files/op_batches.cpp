// The text is cut at a comma between two ops. The objects that are open there are closed at the end of one batch, and
// opened again under the same keys at the start of the next:
//
//   {"step1":{"collective":{"a":{...},"b":{...}  }}}      {"step1":{"collective":{  "c":{...},"d":{...}}}}
//
// A cut is only a guess, and the parser proves it: one inside a string or at another depth leaves no valid JSON.

#include "formats/ascend/files/op_batches.hpp"

#include <fmt/format.h>

#include "formats/ascend/files/json_keys.hpp"
#include "io/input/file.hpp"
#include "io/input/json.hpp"
#include "io/output/json_writer.hpp"

namespace hccl_diag::ascend {
namespace {

namespace dom = simdjson::dom;

constexpr std::size_t batch_bytes = mebibyte / 8;
constexpr std::size_t max_batch_bytes = 4 * mebibyte;
constexpr std::size_t none = std::string_view::npos;

/// The comma before the last op that is not the first of its object, or `none`.
std::size_t last_cut_in(std::string_view text) {
  static const std::string first_key = fmt::format("\"{}\"", keys::times);
  for (std::size_t key = text.rfind(first_key); key != none && key > 1; key = text.rfind(first_key, key - 1)) {
    const std::size_t brace = text.find_last_not_of(" \t\r\n", key - 1);
    if (brace == none || brace == 0 || text[brace] != '{') continue;
    const std::size_t before = text.find_last_of(",{", brace - 1);
    if (before != none && text[before] == ',') return before;
  }
  return none;
}

/// Opens the `depth` objects that lead to the last op of a batch.
std::string opening_after(dom::element batch, std::size_t depth) {
  StringSink out;
  out.write("{");
  for (; depth > 1; --depth) {
    std::string_view last_key;
    for (const dom::key_value_pair member : dom::object(batch)) {
      last_key = member.key;
      batch = member.value;
    }
    JsonWriter(out).value(last_key);
    out.write(":{");
  }
  return out.take();
}

}  // namespace

bool for_each_op_batch(const std::filesystem::path& path, std::uint64_t max_bytes,
                       const std::function<void(dom::element)>& visit) {
  std::error_code unknown;
  dom::parser parser;
  if (std::filesystem::file_size(path, unknown) > max_bytes ||
      parser.allocate(2 * batch_bytes, max_json_depth + 1) != simdjson::SUCCESS) {
    return false;
  }
  InputStream input(path);
  std::string text;
  dom::element batch;
  const auto parses = [&] { return parser.parse(text).get(batch) == simdjson::SUCCESS; };

  std::size_t depth = 3;  // PyTorch's. msprof's ops lie at depth 1.
  for (std::uint64_t total = 0; total <= max_bytes && text.size() < max_batch_bytes;) {
    const std::size_t kept = text.size();
    text.reserve(kept + batch_bytes + simdjson::SIMDJSON_PADDING);
    text.resize(kept + batch_bytes);
    const std::size_t count = input.read(text.data() + kept, batch_bytes);
    text.resize(kept + count);
    total += count;
    if (count < batch_bytes) {
      if (total > max_bytes || !parses()) return false;
      visit(batch);
      return true;
    }

    const std::size_t cut = last_cut_in(text);
    if (cut == none) continue;
    const std::string rest = text.substr(cut + 1);
    const auto closes = [&] {
      text.replace(cut, none, depth, '}');
      return parses();
    };
    if (!closes()) {
      depth = 1;
      if (!closes()) return false;
    }
    visit(batch);
    text.assign(opening_after(batch, depth)).append(rest);
  }
  return false;
}

}  // namespace hccl_diag::ascend
