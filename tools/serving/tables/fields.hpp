#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serving/analysis/kv_cache.hpp"
#include "serving/tables/table_writer.hpp"

// Helpers for the columns and fields that several tables share.

namespace hccl_diag::serving {

/// Returns an integer field if the number is whole, and otherwise a real one.
Field count_field(std::optional<double> number);

/// Returns a null field for empty text.
Field optional_text_field(std::string_view text);

/// A number or text as it is; a list or object in Python's notation, which goes into `storage`.
Field attribute_field(const Value* value, std::string& storage);

/// Rewrites compact JSON as Python prints it: [{'rid': 'a', 'done': True}].
void append_python_notation(std::string_view json, std::string& out);

/// Returns the KV cache's columns, in the order in which `kv_fields` gives their values.
std::vector<Column> kv_columns();
std::array<Field, 6> kv_fields(const KvState& state);

/// Makes text from the input safe as the name of one file in a directory.
std::string as_file_name(std::string_view name);

/// SQL for a column of `DateTime` text with a point before its fraction, as charts need it.
std::string chart_time_sql(std::string_view column);

template <class T, class Range>
void append_all(std::vector<T>& to, const Range& more) {
  to.insert(to.end(), more.begin(), more.end());
}

template <class T>
void append_all(std::vector<T>& to, std::initializer_list<T> more) {
  to.insert(to.end(), more);
}

}  // namespace hccl_diag::serving
