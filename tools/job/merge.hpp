// Merges lists that are sorted, or that are to be joined by a key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <utility>
#include <vector>

namespace hccl_diag::collectives {

/// Adds `more` to `items`, which end up sorted by key. Two with one key are joined by `join(Item& earlier, Item
/// later)`.
template <class Item, class Key, class Join>
void merge_by_key(std::vector<Item>& items, std::vector<Item> more, Key key, Join join) {
  std::vector<Item> all = std::exchange(items, {});
  std::ranges::move(more, std::back_inserter(all));
  std::ranges::stable_sort(all, {}, key);
  for (Item& item : all) {
    if (!items.empty() && std::invoke(key, items.back()) == std::invoke(key, item)) {
      join(items.back(), std::move(item));
    } else {
      items.push_back(std::move(item));
    }
  }
}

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
