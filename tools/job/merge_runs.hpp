#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace hccl_diag::collectives {

/// A stable sort that is quick for a few sorted lists in a row, such as a rank's calls communicator by communicator.
template <class Item, class Key>
void merge_runs(std::vector<Item>& items, Key key) {
  std::vector<std::ptrdiff_t> starts = {0};
  for (auto run = items.begin(); run != items.end(); starts.push_back(run - items.begin())) {
    run = std::ranges::is_sorted_until(run, items.end(), {}, key);
  }
  if (starts.size() <= 2) return;

  std::vector<Item> merged(items.size());
  const std::size_t runs = starts.size() - 1;
  const auto start = [&](std::size_t run) { return starts[std::min(run, runs)]; };
  for (std::size_t width = 1; width < runs; width *= 2) {
    for (std::size_t run = 0; run < runs; run += 2 * width) {
      const auto middle = items.begin() + start(run + width);
      std::ranges::merge(items.begin() + start(run), middle, middle, items.begin() + start(run + 2 * width),
                         merged.begin() + start(run), {}, key, key);
    }
    items.swap(merged);
  }
}

}  // namespace hccl_diag::collectives
