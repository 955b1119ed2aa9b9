#include "pipeline/costs/fitted_rates.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace hccl_diag::pipeline {
namespace {

/// The head of this text explains the figures.
constexpr const char* fitted_text =
#include "embedded/fitted_rates.txt.inc"
    ;

class FittedCurve final : public RateCurve {
 public:
  FittedCurve(RateKind kind, std::istream& figures) : kind_(kind) {
    figures >> smallest_ >> startup_ >> stream_ >> peak_ >> block_ >> ragged_;
  }

  double at(double x, double element_bytes) const override {
    x = std::max(x * element_bytes, smallest_);
    const bool is_ragged = block_ > 0 && x > block_ / 2 && std::fmod(x, block_) != 0;
    const double rate = std::min(peak_, x / (startup_ + x / stream_)) / (is_ragged ? ragged_ : 1);
    return kind_ == RateKind::move ? to_bytes_per_cycle(rate) : rate;
  }

 private:
  RateKind kind_;
  double smallest_ = 0;
  double startup_ = 0;
  double stream_ = 0;
  double peak_ = 0;
  double block_ = 0;
  double ragged_ = 0;
};

Rates parse_fitted_text() {
  Rates rates{"the built-in model, fitted to Ascend 910B1 rates"};
  std::istringstream words(fitted_text);
  Rates::Entry entry{};
  std::string prefix;
  for (std::string word; words >> word;) {
    if (word.starts_with('#')) {
      std::getline(words, word);
    } else if (const std::optional<RateKind> kind = parse_rate_kind(word)) {
      entry = {*kind, std::make_shared<FittedCurve>(*kind, words)};
      prefix.clear();
    } else if (word.ends_with(':')) {
      prefix = word.substr(0, word.size() - 1) + '_';
    } else {
      rates.curves[prefix + word] = entry;
    }
  }
  return rates;
}

}  // namespace

std::shared_ptr<const Rates> fitted_rates() {
  static const auto rates = std::make_shared<const Rates>(parse_fitted_text());
  return rates;
}

}  // namespace hccl_diag::pipeline
