#include "serving_recorder/config/config_file.hpp"

#include <fcntl.h>

#include <cerrno>

#include "support/descriptor.hpp"
#include "support/saved_text/repair.hpp"
#include "support/saved_text/words.hpp"
#include "support/text.hpp"

namespace hccl_diag::serving_recorder {
namespace {

constexpr std::uint64_t max_config_bytes = 64 << 10;

constexpr std::string_view default_config = R"({
    "enable": 0,
    "prof_dir": "{}",
    "profiler_level": "INFO",
    "acl_task_time": 0,
    "acl_prof_task_time_level": "L0",
    "timelimit": 0,
    "domain": ""
}
)";

}  // namespace

ConfigFile::ConfigFile(std::string path, Warn warn) : path_(std::move(path)), warn_(std::move(warn)) {
  if (path_.ends_with(".json")) create_with_defaults();
}

void ConfigFile::create_with_defaults() {
  const Descriptor file(path_, O_WRONLY | O_CREAT | O_EXCL, 0640);
  if (!file) return;
  std::string directory;
  for (const char c : with_home_expanded(settings_.directory)) {
    if (c == '"' || c == '\\') directory += '\\';
    directory += c;
  }
  std::string content(default_config);
  file.write_at(0, content.replace(content.find("{}"), 2, directory));
}

void ConfigFile::refresh() {
  if (path_.empty()) return;
  std::optional<std::string> bytes = Descriptor(path_, O_RDONLY).read_from(0, max_config_bytes + 1);
  std::string problem;
  if (!bytes) {
    problem = "cannot be read: " + error_text(errno);
  } else if (bytes->size() > max_config_bytes) {
    problem = "is larger than the limit of 64 KiB";
  } else if (bytes == bytes_) {
    problem = problem_;
  } else {
    try {
      ParsedSettings parsed = parse_settings(*bytes);
      settings_ = std::move(parsed.settings);
      for (const std::string& warning : parsed.warnings) warn_once(warning);
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
  }
  // An editor, or the process that creates the file, leaves it missing or empty for a moment.
  const bool may_be_passing = (was_read_ && problem != problem_) || (!was_read_ && bytes && bytes->empty());
  if (!problem.empty() && !may_be_passing) warn_once(problem + "; recording stays as it was");
  was_read_ = true;
  bytes_ = std::move(bytes);
  problem_ = std::move(problem);
}

void ConfigFile::switch_off() {
  if (!settings_.enable) return;
  const Descriptor file(path_, O_RDWR);
  const std::optional<std::string> bytes = file.read_from(0, max_config_bytes);
  bool written = bytes.has_value();
  std::string letters;  // What precedes, without white space and the zero bytes of wide encodings.
  for (std::size_t at = 0; written && at < bytes->size(); ++at) {
    const char c = (*bytes)[at];
    if (c == '1' && letters.ends_with("\"enable\":")) written = file.write_at(at, "0");
    if (static_cast<unsigned char>(c) > ' ') letters += lower_case({&c, 1});
  }
  if (!written)
    warn_once(text("cannot be written: {}; to record again, set \"enable\" to 0 and then to 1", error_text(errno)));
  // At once, so that a 1 that the user writes next is seen as a change.
  refresh();
}

void ConfigFile::warn_once(const std::string& message) {
  if (warned_.insert(message).second) warn_(path_ + ": " + message);
}

}  // namespace hccl_diag::serving_recorder
