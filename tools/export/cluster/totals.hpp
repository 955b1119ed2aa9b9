#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ascend/files/profile.hpp"

namespace hccl_diag::cluster {

/// The sums behind "Total Op Info": one rank's ops in one group and step.
class OpTotals {
 public:
  struct Transport {
    ascend::Traffic traffic;
    std::vector<ascend::Packets> packets;
  };

  void add(const ascend::Op& op, const ascend::Profile& profile);
  void add(const OpTotals& other);

  /// Returns the summed times with their ratios. The start time is absent.
  ascend::OpTimes times() const;
  /// Returns the sums for each transport, including the unused ones. The result points into this object.
  std::vector<Transport> transports() const;

 private:
  struct Sum {
    std::string transport;
    double megabytes = 0;
    double ms = 0;
    std::map<double, ascend::Packets> packets;

    void add(const ascend::Packets& more);
  };

  void add(const ascend::OpTimes& times);
  Sum& sum_for(std::string_view transport);

  ascend::OpTimes times_;
  std::vector<Sum> sums_;
};

}  // namespace hccl_diag::cluster
