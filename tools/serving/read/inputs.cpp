#include "serving/read/inputs.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "io/error.hpp"
#include "io/input/text.hpp"

namespace hccl_diag::serving {
namespace {

namespace fs = std::filesystem;

bool has_ends(std::string_view name, std::string_view prefix, std::string_view suffix) {
  return name.starts_with(prefix) && name.ends_with(suffix);
}

bool is_name_from_a_recorder(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.' || c == '-'; });
}

void note_prof_file(const fs::path& file, ProfDirectory& prof) {
  const std::string name = file.filename().string();
  if (name == "msproftx.db") prof.events = file;
  if (name == "host_start.log") prof.host_start_log = file;
  if (name == "start_info") prof.start_info = file;
  if (name == "info.json") prof.info = file;
  if (has_ends(name, "msprof_", ".json")) prof.traces.push_back(file);
  if (file.parent_path().filename() == "mindstudio_profiler_output" &&
      (has_ends(name, "op_summary", ".csv") || has_ends(name, "op_statistic", ".csv"))) {
    prof.operator_tables.push_back(file);
  }
}

class InputSearch {
 public:
  explicit InputSearch(const InputWarnings& warnings) : complaints_(warnings) {}

  /// The directories that enclose a path.
  struct Context {
    ProfDirectory* prof = nullptr;
    bool in_torch_profile = false;
  };

  void visit_file(const fs::path& file, Context context) {
    const std::string name = file.filename().string();
    const bool is_service_file = has_ends(name, service_file_prefix, ".db");
    if (is_service_file || has_ends(name, operator_file_prefix, ".db")) {
      if (is_name_from_a_recorder(name)) {
        (is_service_file ? inputs_.service_files : inputs_.operator_files).push_back(file);
      } else {
        complaints_.warn(file.string() + ": ignored as a copy: a recording's name has only letters, digits and _.-");
      }
    }
    if (context.in_torch_profile && name == "trace_view.json") inputs_.torch_traces.push_back(file);
    if (context.prof != nullptr) note_prof_file(file, *context.prof);
  }

  void visit_directory(const fs::path& directory, Context context) {
    std::error_code error;
    const fs::path real_path = fs::canonical(directory, error);
    // A link may lead to a directory that is also reached directly, or back up.
    if (!error && !visited_.insert(real_path).second) return;

    const std::string name = real_path.filename().string();
    ProfDirectory prof{.path = directory, .name = name};
    if (name.starts_with("PROF_")) context.prof = &prof;
    context.in_torch_profile |= name.ends_with("_ascend_pt");
    bool has_subdirectory = false;
    for (const fs::path& entry : entries_of(directory)) {
      if (fs::is_directory(entry, error)) {
        has_subdirectory = true;
        visit_directory(entry, context);
      } else {
        visit_file(entry, context);
      }
    }
    // An earlier run's output has a directory of that name too, with nothing but copied tables.
    if (context.prof == &prof && (has_subdirectory || !prof.events.empty() || !prof.traces.empty())) {
      inputs_.prof_directories.push_back(std::move(prof));
    }
  }

  Inputs take() { return std::move(inputs_); }

 private:
  std::vector<fs::path> entries_of(const fs::path& directory) const {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator{};
         entry.increment(error)) {
      entries.push_back(entry->path());
    }
    if (error) complaints_.skipped(directory.string() + ": cannot list: " + error.message());
    std::ranges::sort(entries);
    return entries;
  }

  const InputWarnings& complaints_;
  std::set<fs::path> visited_;
  Inputs inputs_;
};

}  // namespace

Inputs find_inputs(const fs::path& root, const InputWarnings& warnings) {
  std::error_code error;
  const fs::file_status status = fs::status(root, error);
  if (error) fail("{}: cannot read: {}", root.string(), error.message());
  InputSearch search(warnings);
  if (fs::is_directory(status)) {
    search.visit_directory(root, {});
  } else {
    search.visit_file(root, {});
  }
  return search.take();
}

HostAndPid host_and_pid_in_name(const fs::path& file, std::string_view prefix) {
  const std::string name = file.stem().string().substr(prefix.size());
  const std::size_t dash = name.rfind('-');
  const std::optional<std::int64_t> pid = parse_integer(std::string_view(name).substr(dash + 1));
  if (!pid) return {.host = name};
  return {.host = dash == std::string::npos ? "" : name.substr(0, dash), .pid = *pid};
}

}  // namespace hccl_diag::serving
