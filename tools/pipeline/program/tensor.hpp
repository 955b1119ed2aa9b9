#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "pipeline/program/hardware.hpp"
#include "pipeline/program/region.hpp"
#include "pipeline/program/site.hpp"

namespace hccl_diag::pipeline {

inline constexpr std::int64_t max_elements = (std::int64_t{1} << 31) - 1;

/// The number of elements. Fails unless the shape has an axis, none negative, and at most `max_elements`.
std::int64_t element_count(const Shape& shape);

/// "[128, 256]"
std::string shape_text(const Shape& shape);

/// What a tensor holds. Whatever is missing is filled in by the first instruction that writes the tensor.
struct Layout {
  std::optional<DataType> type;
  Shape shape;  ///< Empty when unknown.
  std::optional<Format> format;
};

/// Data in one memory. It belongs to no chip: scheduling a program never changes it.
class Tensor {
 public:
  Tensor(Memory memory, Layout layout, bool initialised, const Site* site);
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor();

  /// Selects on the leading axes. An integer key is checked here; a slice key must lie within `extent(axis)`.
  static std::shared_ptr<Tensor> slice(const std::shared_ptr<Tensor>& parent, std::span<const Selection> keys);

  /// Fails if the tensor has no such axis.
  std::int64_t extent(std::size_t axis) const;

  /// Each fails if the tensor has none yet.
  DataType type() const;
  Format format() const;
  const Shape& shape() const;

  Memory memory() const { return memory_; }
  const std::shared_ptr<Tensor>& parent() const { return parent_; }
  const Region& region() const { return region_; }

  /// "the UB tensor of kernel.py:7", which for a slice is where the whole was made.
  std::string description() const;

  Layout layout;
  bool valid;  ///< Whether its data is valid at cycle 0.

 private:
  friend class Program;

  [[noreturn]] void fail_for_lack_of(std::string_view what) const;

  Memory memory_;
  const Site* site_;
  std::shared_ptr<Tensor> parent_;
  Region region_;
  std::uint32_t index_hint_ = 0;  ///< Its index in the last program that used it, which saves that a hash table.
};

using TensorPtr = std::shared_ptr<Tensor>;

}  // namespace hccl_diag::pipeline
