#include "metrics/config/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/input/suggestion.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::metrics {
namespace {

using Operation = Formula::Operation;

struct MathOperator {
  std::string_view name;
  Operation operation;
  std::size_t fewest;
  std::size_t most;
  std::string_view operands;
};

constexpr MathOperator math_operators[] = {
    {"plus", Operation::plus, 1, SIZE_MAX, "1 or more"},
    {"minus", Operation::minus, 1, 2, "1 or 2"},
    {"times", Operation::times, 1, SIZE_MAX, "1 or more"},
    {"divide", Operation::divide, 2, 2, "2"},
    {"power", Operation::power, 2, 2, "2"},
    {"max", Operation::max, 1, SIZE_MAX, "1 or more"},
    {"min", Operation::min, 1, SIZE_MAX, "1 or more"},
};

std::string own_text(Element parent) {
  std::string text;
  for (const Element child : parent.children()) {
    if (child.type() == pugi::node_pcdata || child.type() == pugi::node_cdata) text += child.value();
  }
  return std::string(trimmed(text));
}

std::vector<Element> elements_in(const XmlFile& file, Element parent) {
  if (const std::string text = own_text(parent); !text.empty()) {
    file.fail_at(parent, "<{}> holds the bare text \"{}\"; put a number in <cn> and a metric in <ci>", parent.name(),
                 text);
  }
  std::vector<Element> elements;
  file.for_each_child(parent, [&](Element child) {
    if (is_named(child, "S")) file.fail_at(child, "<S> cannot stand in a formula");
    elements.push_back(child);
  });
  return elements;
}

std::string text_in(const XmlFile& file, Element parent) {
  file.for_each_child(parent, [&](Element child) {
    file.fail_at(child, "<{}> is not supported in <{}>", child.name(), parent.name());
  });
  return own_text(parent);
}

double apply_binary(Operation operation, double left, double right) {
  switch (operation) {
    case Operation::plus:
      return left + right;
    case Operation::minus:
      return left - right;
    case Operation::times:
      return left * right;
    case Operation::divide:
      return right == 0 ? undefined : left / right;
    case Operation::power:
      return std::pow(left, right);
    case Operation::max:
      return std::max(left, right);
    default:
      return std::min(left, right);
  }
}

}  // namespace

Formula::Formula(const XmlFile& file, Element math, const std::vector<std::string>& names) {
  const std::vector<Element> content = elements_in(file, math);
  if (content.size() != 1) file.fail_at(math, "<math> must hold one expression, not {}", content.size());
  add_expression(file, content[0], names, 1);
}

void Formula::add_expression(const XmlFile& file, Element element, const std::vector<std::string>& names, int depth) {
  file.check_depth(element, depth);
  if (is_named(element, "apply")) return add_application(file, element, names, depth);
  if (is_named(element, "cn")) {
    const std::string text = text_in(file, element);
    const std::optional<double> number = parse_real(text);
    if (!number) file.fail_at(element, "<cn> holds \"{}\", which is not a number such as 2.5 or 1e6", text);
    steps_.push_back({.operation = Operation::constant, .constant = *number});
  } else if (is_named(element, "ci")) {
    const std::string name = text_in(file, element);
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
      file.fail_at(element, "<ci> names \"{}\", which is not defined above{}", name, did_you_mean(name, names));
    }
    steps_.push_back({.operation = Operation::metric, .metric = static_cast<std::size_t>(found - names.begin())});
  } else {
    file.fail_at(element, "<{}> is not supported as an expression; use <apply>, <ci> or <cn>", element.name());
  }
}

void Formula::add_application(const XmlFile& file, Element apply, const std::vector<std::string>& names, int depth) {
  const std::vector<Element> content = elements_in(file, apply);
  if (content.empty()) file.fail_at(apply, "<apply> needs an operator");
  const MathOperator* found = std::find_if(std::begin(math_operators), std::end(math_operators),
                                           [&](const MathOperator& each) { return is_named(content[0], each.name); });
  if (found == std::end(math_operators)) {
    file.fail_at(content[0], "<{}> is not a supported operator; use plus, minus, times, divide, power, max or min",
                 content[0].name());
  }
  if (!elements_in(file, content[0]).empty())
    file.fail_at(content[0], "write <{}/> and then its operands", found->name);
  const std::size_t operands = content.size() - 1;
  if (operands < found->fewest || operands > found->most) {
    file.fail_at(content[0], "<{}/> takes {} operands, not {}", found->name, found->operands, operands);
  }

  for (std::size_t operand = 1; operand <= operands; ++operand) {
    add_expression(file, content[operand], names, depth + 1);
    if (operand > 1) steps_.push_back({found->operation});
  }
  if (found->operation == Operation::minus && operands == 1) steps_.push_back({Operation::negate});
}

double Formula::evaluate(std::span<const double> values) const {
  std::array<double, XmlFile::max_depth + 1> stack;  // Each level of nesting leaves at most one value.
  std::size_t size = 0;
  for (const Step& step : steps_) {
    double result = step.constant;
    if (step.operation == Operation::metric) {
      result = values[step.metric];
    } else if (step.operation == Operation::negate) {
      result = -stack[--size];
    } else if (step.operation != Operation::constant) {
      size -= 2;
      result = apply_binary(step.operation, stack[size], stack[size + 1]);
    }
    if (!std::isfinite(result)) return undefined;
    stack[size++] = result;
  }
  return stack[0];
}

}  // namespace hccl_diag::metrics
