#pragma once

#include <algorithm>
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

}  // namespace hccl_diag::collectives
