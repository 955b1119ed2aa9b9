#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "serving_recorder/config/settings.hpp"

namespace hccl_diag::serving_recorder {

/// Follows the settings file while people edit it. It says each thing that is wrong once.
class ConfigFile {
 public:
  using Warn = std::function<void(std::string_view)>;

  /// A missing file whose name ends in ".json" is created with the defaults. An empty path means no file.
  ConfigFile(std::string path, Warn warn);

  /// Reads the file again. While it is unreadable the settings stay as they were.
  void refresh();
  const Settings& settings() const { return settings_; }

  /// Writes 0 over the 1 of "enable". That is one byte in any encoding, so the rest of the file stays as its author
  /// left it, and no reader sees it half written.
  void switch_off();

  const std::string& path() const { return path_; }

 private:
  void create_with_defaults();
  void warn_once(const std::string& message);

  std::string path_;
  Warn warn_;
  Settings settings_;
  bool was_read_ = false;
  std::optional<std::string> bytes_;  ///< As last read.
  std::string problem_;               ///< With them.
  std::set<std::string> warned_;
};

}  // namespace hccl_diag::serving_recorder
