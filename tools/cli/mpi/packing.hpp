// Turns values into bytes and back, between processes of one build. A struct is packed field by field without being
// told its fields, so one that is added later cannot be forgotten.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace hccl_diag::cli::packing {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Fields>
constexpr std::size_t field_count() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return field_count<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// References to the fields of an aggregate.
template <class Struct>
auto fields_of(Struct& value) {
  constexpr std::size_t count = field_count<std::remove_const_t<Struct>>();
  static_assert(count >= 1 && count <= 26, "add a line below for a struct of this many fields");
  // clang-format off
#define HCCL_DIAG_FIELDS(n, ...) if constexpr (count == (n)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
  HCCL_DIAG_FIELDS(1, a)
  HCCL_DIAG_FIELDS(2, a, b)
  HCCL_DIAG_FIELDS(3, a, b, c)
  HCCL_DIAG_FIELDS(4, a, b, c, d)
  HCCL_DIAG_FIELDS(5, a, b, c, d, e)
  HCCL_DIAG_FIELDS(6, a, b, c, d, e, f)
  HCCL_DIAG_FIELDS(7, a, b, c, d, e, f, g)
  HCCL_DIAG_FIELDS(8, a, b, c, d, e, f, g, h)
  HCCL_DIAG_FIELDS(9, a, b, c, d, e, f, g, h, i)
  HCCL_DIAG_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  HCCL_DIAG_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  HCCL_DIAG_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  HCCL_DIAG_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  HCCL_DIAG_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  HCCL_DIAG_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  HCCL_DIAG_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  HCCL_DIAG_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  HCCL_DIAG_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  HCCL_DIAG_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  HCCL_DIAG_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
  HCCL_DIAG_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
  HCCL_DIAG_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
  HCCL_DIAG_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
  HCCL_DIAG_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
  HCCL_DIAG_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
  HCCL_DIAG_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
#undef HCCL_DIAG_FIELDS
  // clang-format on
}

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !requires {
  typename T::first_type;
};
template <class T>
concept Container = !Plain<T> && requires(T container) {
  container.clear();
};
template <class T>
concept PlainArray = Container<T> && Plain<typename T::value_type> && requires(T array) {
  array.data();
};
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;

template <class T>
concept Shared = std::is_same_v<T, std::shared_ptr<typename T::element_type>>;

template <class T>
auto parts_of(T& value) {
  if constexpr (std::is_aggregate_v<T>) {
    return fields_of(value);
  } else {
    return std::apply([](auto&... parts) { return std::tie(parts...); }, value);
  }
}

template <class T>
void write(std::string& out, const T& value) {
  static_assert(!std::is_pointer_v<T> && !std::is_same_v<T, std::string_view>, "it means nothing in another process");
  if constexpr (Plain<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (PlainArray<T>) {
    write(out, value.size());
    out.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(typename T::value_type));
  } else if constexpr (Container<T>) {
    write(out, value.size());
    for (const typename T::value_type& item : value) write(out, item);
  } else if constexpr (Shared<T>) {
    // What a job shares with its source stays with the process that read it.
  } else if constexpr (Optional<T>) {
    write(out, value.has_value());
    if (value) write(out, *value);
  } else {
    std::apply([&](const auto&... parts) { (write(out, parts), ...); }, parts_of(value));
  }
}

inline void take_bytes(std::string_view& in, void* into, std::size_t size) {
  if (size > in.size()) throw std::logic_error("a message between processes is shorter than its content");
  if (size != 0) std::memcpy(into, in.data(), size);
  in.remove_prefix(size);
}

template <class T>
T read(std::string_view& in) {
  T value{};
  if constexpr (Plain<T>) {
    take_bytes(in, &value, sizeof value);
  } else if constexpr (PlainArray<T>) {
    value.resize(read<std::size_t>(in));
    take_bytes(in, value.data(), value.size() * sizeof(typename T::value_type));
  } else if constexpr (Container<T>) {
    for (auto left = read<std::size_t>(in); left > 0; --left) {
      if constexpr (requires { typename T::mapped_type; }) {
        auto key = read<typename T::key_type>(in);
        value.emplace(std::move(key), read<typename T::mapped_type>(in));
      } else {
        value.insert(value.end(), read<typename T::value_type>(in));
      }
    }
  } else if constexpr (Shared<T>) {
    return value;
  } else if constexpr (Optional<T>) {
    if (read<bool>(in)) value = read<typename T::value_type>(in);
  } else {
    std::apply([&](auto&... parts) { ((parts = read<std::remove_reference_t<decltype(parts)>>(in)), ...); },
               parts_of(value));
  }
  return value;
}

template <class T>
std::string pack(const T& value) {
  std::string bytes;
  write(bytes, value);
  return bytes;
}

template <class T>
T unpack(std::string_view bytes) {
  return read<T>(bytes);
}

}  // namespace hccl_diag::cli::packing
