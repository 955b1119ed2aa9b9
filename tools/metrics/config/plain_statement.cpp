#include "metrics/config/plain_statement.hpp"

namespace hccl_diag::metrics {
namespace {

class TagScanner {
 public:
  explicit TagScanner(std::string_view xml) : rest_(xml) {}

  std::string_view rest() const { return rest_; }

  bool literal(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  TagScanner& skip_space() {
    while (!rest_.empty() && (rest_[0] == ' ' || rest_[0] == '\n' || rest_[0] == '\t')) rest_.remove_prefix(1);
    return *this;
  }

  /// The rest of an attribute, which must have no entity to expand.
  bool value(std::string_view& text) {
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != '"' && rest_[size] != '&') ++size;
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return literal("\"");
  }

 private:
  std::string_view rest_;
};

}  // namespace

bool PlainStatement::take_from(std::string_view& xml) {
  TagScanner in(xml);
  if (!in.skip_space().literal("<S b=\"") || !in.value(line)) return false;
  while (in.literal(" e=\"") || in.literal(" id=\"")) {
    if (std::string_view unused; !in.value(unused)) return false;
  }
  if (!in.skip_space().literal(">")) return false;

  samples.clear();
  while (in.skip_space().literal("<M n=\"")) {
    Sample& sample = samples.emplace_back();
    if (!in.value(sample.metric) || !in.literal(" v=\"") || !in.value(sample.value)) return false;
    if (!in.skip_space().literal("/>")) return false;
  }
  if (!in.literal("</S>")) return false;
  xml = in.rest();
  return true;
}

}  // namespace hccl_diag::metrics
