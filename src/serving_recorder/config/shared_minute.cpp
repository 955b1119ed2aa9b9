#include "serving_recorder/config/shared_minute.hpp"

#include <fcntl.h>

#include "support/text.hpp"

namespace hccl_diag::serving_recorder {

// These locks belong to the open file. The usual kind would end whenever this process closed the file after a poll.
SharedMinute::SharedMinute(const std::string& config_path, std::time_t now)
    : file_(config_path, O_RDONLY), minute_(now / 60) {
  for (bool found_earlier = static_cast<bool>(file_); found_earlier;) {
    struct flock own = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = minute_, .l_len = 1};
    fcntl(file_.number(), F_OFD_SETLK, &own);
    struct flock earlier = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = minute_};
    // An editor may lock the whole file, from offset 0.
    found_earlier = fcntl(file_.number(), F_OFD_GETLK, &earlier) == 0 && earlier.l_type == F_RDLCK &&
                    earlier.l_start > 0 && earlier.l_start < minute_;
    if (found_earlier) minute_ = earlier.l_start;
  }
}

std::string SharedMinute::directory_name() const {
  const std::time_t start = time();
  std::tm local{};
  localtime_r(&start, &local);
  return text("{:02}{:02}-{:02}{:02}", local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min);
}

}  // namespace hccl_diag::serving_recorder
