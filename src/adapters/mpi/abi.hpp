// MPI libraries share their functions' names, and not their binary interface: a handle is a pointer in Open MPI and an
// int in MPICH, and constants differ. On x86-64 and aarch64 either kind of handle takes one register or stack slot. So
// the wrappers pass handles on as whole words, which is right for any MPI, and read them only through an `Abi`.
#pragma once

#include <hccl_diag/api.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace hccl_diag::mpi {

// Handles as they are passed. The upper half of an int's word is garbage, so compare only what `Abi::handle` gives.
enum class Comm : std::uintptr_t {};
enum class Type : std::uintptr_t {};
enum class Operator : std::uintptr_t {};
enum class Window : std::uintptr_t {};
enum class Opaque : std::uintptr_t {};  ///< An info or a group.
enum class File : std::uintptr_t {};    ///< A pointer in every MPI.

/// A handle that can be compared. Those of different kinds never are equal.
using Handle = std::uintptr_t;

// These stand for what MPI's pointer arguments point at. The `Abi` has their real sizes.
struct HandleSlot;
struct RequestSlot;
struct Status;

/// An MPI_Offset or an MPI_Aint.
using Offset = long;
/// An MPI_Count. It is another type than `Offset` so that `Real` can tell what to narrow.
using LargeCount = long long;

// These constants are the same in every MPI that is recorded.
inline constexpr int success = 0;
inline constexpr int undefined = -32766;
inline constexpr int any_tag = -1;
inline constexpr int thread_multiple = 3;
inline constexpr int distributed_graph = 3;
/// No status is larger.
inline constexpr std::size_t most_status_bytes = 24;

struct Element {
  Handle handle = 0;
  HcclDiagDataType type = HCCL_DIAG_OTHER_TYPE;
  std::uint64_t bytes = 0;
};

struct Abi {
  std::size_t handle_bytes = 0;
  Handle world = 0;
  Handle self = 0;
  Handle null_comm = 0;
  Handle null_type = 0;
  Handle no_message = 0;  ///< MPI_MESSAGE_NO_PROC.
  Handle byte = 0;
  Handle operators[4] = {};       ///< By HcclDiagReduceOp.
  std::vector<Element> elements;  ///< The most common come first.

  int any_source = 0;
  int no_process = 0;
  int error_in_status = 0;
  int error_pending = 0;
  int cartesian = 0;
  int graph = 0;
  std::uintptr_t in_place = 0;
  std::uintptr_t no_status = 0;
  std::size_t status_bytes = 0;
  std::size_t source_offset = 0;  ///< Within a status. The tag and the error follow it.

  template <class Passed>
  Handle handle(Passed passed) const {
    const auto word = static_cast<Handle>(passed);
    return handle_bytes == sizeof(Handle) ? word : static_cast<std::uint32_t>(word);
  }
  Handle handle(File file) const { return static_cast<Handle>(file); }

  /// Reads one handle from an array of them.
  Handle load(const void* slots, std::size_t index = 0) const {
    return handle_bytes == sizeof(Handle) ? read<Handle>(slots, index * sizeof(Handle))
                                          : read<std::uint32_t>(slots, index * sizeof(std::uint32_t));
  }

  bool is_in_place(const void* buffer) const { return reinterpret_cast<std::uintptr_t>(buffer) == in_place; }
  bool is_ignored(const Status* status) const { return reinterpret_cast<std::uintptr_t>(status) == no_status; }
  const Status* status_at(const Status* statuses, int index) const {
    return reinterpret_cast<const Status*>(reinterpret_cast<const char*>(statuses) +
                                           static_cast<std::size_t>(index) * status_bytes);
  }
  int source_of(const Status* status) const { return read<int>(status, source_offset); }
  int tag_of(const Status* status) const { return read<int>(status, source_offset + sizeof(int)); }
  int error_of(const Status* status) const { return read<int>(status, source_offset + 2 * sizeof(int)); }

  /// MPICH has fixed handles for requests that were complete from the start.
  bool is_fixed_request(Handle request) const { return handle_bytes != sizeof(Handle) && request >> 30 == 1; }

 private:
  template <class Value>
  static Value read(const void* bytes, std::size_t offset) {
    Value value;
    std::memcpy(&value, static_cast<const char*>(bytes) + offset, sizeof value);
    return value;
  }
};

/// The ABI of the job's MPI. It is set before `Adapter::current` is, and is never freed.
inline const Abi* job_abi = nullptr;
inline const Abi& abi() { return *job_abi; }

/// Room for a status of any MPI that is recorded.
struct alignas(8) StatusRoom {
  char bytes[most_status_bytes];
};

}  // namespace hccl_diag::mpi
