#include "serving/read/operator_file.hpp"

#include <algorithm>
#include <unordered_map>

#include "io/error.hpp"
#include "io/output/utf8.hpp"
#include "serving/read/inputs.hpp"
#include "support/sqlite/database.hpp"

namespace hccl_diag::serving {
namespace {

struct OperatorRows {
  std::vector<Operator> operators;
  std::vector<std::int64_t> correlation_ids;  ///< Ascending, one for each operator.
};

OperatorRows read_operator_table(const sqlite::Database& database, const std::string& table, Arena& arena) {
  OperatorRows result;
  if (!database.has_table(table)) return result;
  std::unordered_map<std::string_view, std::string_view> names;
  sqlite::Statement rows = database.prepare(R"(SELECT name, start, "end", CAST(correlationId AS INTEGER) AS id FROM )" +
                                            table + " ORDER BY id");
  while (rows.step()) {
    auto name = names.find(rows.text(0));
    if (name == names.end()) name = names.emplace(arena.keep(rows.text(0)), arena.keep(valid_utf8(rows.text(0)))).first;
    result.operators.push_back({name->second, rows.integer(1), rows.integer(2)});
    result.correlation_ids.push_back(rows.integer(3));
  }
  return result;
}

void name_kernels_after_calls(const OperatorRows& calls, OperatorRows& kernels) {
  for (std::size_t index = 0; index < kernels.operators.size(); ++index) {
    const auto call = std::ranges::lower_bound(calls.correlation_ids, kernels.correlation_ids[index]);
    if (call != calls.correlation_ids.end() && *call == kernels.correlation_ids[index]) {
      kernels.operators[index].name =
          calls.operators[static_cast<std::size_t>(call - calls.correlation_ids.begin())].name;
    }
  }
}

}  // namespace

OperatorFile read_operator_file(const std::filesystem::path& path) {
  auto [host, pid] = host_and_pid_in_name(path, operator_file_prefix);
  OperatorFile file{.path = path, .host = std::move(host), .pid = pid};
  const sqlite::Database database = sqlite::Database::open_read_only(path);
  if (std::filesystem::is_empty(path)) fail("{}: is empty", path.string());
  OperatorRows calls = read_operator_table(database, "Api", file.names);
  OperatorRows kernels = read_operator_table(database, "Kernel", file.names);
  if (!calls.operators.empty() && !kernels.operators.empty()) {
    name_kernels_after_calls(calls, kernels);
    file.api_calls = std::move(calls.operators);
    file.kernels = std::move(kernels.operators);
  }
  file.communications = read_operator_table(database, "Communication", file.names).operators;
  return file;
}

}  // namespace hccl_diag::serving
