#include "adapters/mpi/find_abi.hpp"

#include <algorithm>
#include <string>

#include "adapters/mpi/real.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace hccl_diag::mpi {
namespace {

struct KnownType {
  const char* open_mpi;
  Handle mpich;
  HcclDiagDataType type;
  std::uint64_t bytes;
};

// clang-format off
constexpr KnownType known_types[] = {
    {"double", 0x4c00080b, HCCL_DIAG_FP64, 8},          {"float", 0x4c00040a, HCCL_DIAG_FP32, 4},
    {"int", 0x4c000405, HCCL_DIAG_INT32, 4},            {"byte", 0x4c00010d, HCCL_DIAG_UINT8, 1},
    {"char", 0x4c000101, HCCL_DIAG_INT8, 1},            {"long", 0x4c000807, HCCL_DIAG_INT64, 8},
    {"long_long_int", 0x4c000809, HCCL_DIAG_INT64, 8},  {"unsigned", 0x4c000406, HCCL_DIAG_UINT32, 4},
    {"unsigned_long", 0x4c000808, HCCL_DIAG_UINT64, 8}, {"unsigned_long_long", 0x4c000819, HCCL_DIAG_UINT64, 8},
    {"short", 0x4c000203, HCCL_DIAG_INT16, 2},          {"unsigned_short", 0x4c000204, HCCL_DIAG_UINT16, 2},
    {"signed_char", 0x4c000118, HCCL_DIAG_INT8, 1},     {"unsigned_char", 0x4c000102, HCCL_DIAG_UINT8, 1},
    {"int8_t", 0x4c000137, HCCL_DIAG_INT8, 1},          {"uint8_t", 0x4c00013b, HCCL_DIAG_UINT8, 1},
    {"int16_t", 0x4c000238, HCCL_DIAG_INT16, 2},        {"uint16_t", 0x4c00023c, HCCL_DIAG_UINT16, 2},
    {"int32_t", 0x4c000439, HCCL_DIAG_INT32, 4},        {"uint32_t", 0x4c00043d, HCCL_DIAG_UINT32, 4},
    {"int64_t", 0x4c00083a, HCCL_DIAG_INT64, 8},        {"uint64_t", 0x4c00083e, HCCL_DIAG_UINT64, 8},
    {"integer", 0x4c00041b, HCCL_DIAG_INT32, 4},        {"real", 0x4c00041c, HCCL_DIAG_FP32, 4},
    {"dblprec", 0x4c00081f, HCCL_DIAG_FP64, 8},         {"real4", 0x4c000427, HCCL_DIAG_FP32, 4},
    {"real8", 0x4c000829, HCCL_DIAG_FP64, 8},           {"integer4", 0x4c000430, HCCL_DIAG_INT32, 4},
    {"integer8", 0x4c000831, HCCL_DIAG_INT64, 8}};
// clang-format on

/// A program that names one of Open MPI's objects has its own copy, which the library then uses too.
Handle open_mpi_object(std::string_view name) {
  const std::string symbol = text("ompi_{}", name);
  const void* global = dlsym(RTLD_DEFAULT, symbol.c_str());
  return reinterpret_cast<Handle>(global != nullptr ? global : find_in_mpi(symbol.c_str()));
}

Abi open_mpi_abi() {
  Abi abi{.handle_bytes = sizeof(Handle),
          .world = open_mpi_object("mpi_comm_world"),
          .self = open_mpi_object("mpi_comm_self"),
          .null_comm = open_mpi_object("mpi_comm_null"),
          .null_type = open_mpi_object("mpi_datatype_null"),
          .no_message = open_mpi_object("message_no_proc"),
          .byte = open_mpi_object("mpi_byte"),
          .operators = {open_mpi_object("mpi_op_sum"), open_mpi_object("mpi_op_prod"), open_mpi_object("mpi_op_max"),
                        open_mpi_object("mpi_op_min")},
          .any_source = -1,
          .no_process = -2,
          .error_in_status = 18,
          .error_pending = 19,
          .cartesian = 1,
          .graph = 2,
          .in_place = 1,
          .no_status = 0,
          .status_bytes = 24,
          .source_offset = 0};
  for (const KnownType& known : known_types) {
    const Handle handle = open_mpi_object(text("mpi_{}", known.open_mpi));
    if (handle != 0) abi.elements.push_back({handle, known.type, known.bytes});
  }
  return abi;
}

Abi mpich_abi() {
  Abi abi{.handle_bytes = sizeof(int),
          .world = 0x44000000,
          .self = 0x44000001,
          .null_comm = 0x04000000,
          .null_type = 0x0c000000,
          .no_message = 0x6c000000,
          .byte = 0x4c00010d,
          .operators = {0x58000003, 0x58000004, 0x58000001, 0x58000002},
          .any_source = -2,
          .no_process = -1,
          .error_in_status = 17,
          .error_pending = 18,
          .cartesian = 2,
          .graph = 1,
          .in_place = UINTPTR_MAX,
          .no_status = 1,
          .status_bytes = 20,
          .source_offset = 8};
  for (const KnownType& known : known_types) abi.elements.push_back({known.mpich, known.type, known.bytes});
  return abi;
}

std::string library_version() {
  constexpr std::size_t longest_of_any_mpi = 32768;
  std::string version(longest_of_any_mpi, '\0');
  int length = 0;
  if (Real function("Get_library_version"); function.exists()) function(version.data(), &length);
  version.resize(std::min(version.find_first_of(std::string_view(",\n\0", 3)), version.size()));
  return version;
}

/// A library may answer with the name of MPICH or Open MPI and have MPI 5's standard interface.
bool has_standard_abi() {
  int major = -1;
  int minor = -1;
  if (Real function("Abi_get_version"); function.exists()) function(&major, &minor);
  return major > 0;
}

/// The MPI itself cannot be asked, so its launcher is.
bool is_first_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const std::string rank = Environment().string(name); !rank.empty()) return rank == "0";
  }
  return true;
}

}  // namespace

bool find_abi() {
  const std::string version = library_version();
  const bool is_open_mpi = (version.starts_with("Open MPI v4.") || version.starts_with("Open MPI v5.")) &&
                           open_mpi_object("mpi_comm_world") != 0;
  const bool is_mpich = version.starts_with("MPICH Version") && find_in_mpi("MPIR_Dup_fn") != nullptr;
  const bool is_known = (is_open_mpi || is_mpich) && !has_standard_abi();
  if (is_known) job_abi = new Abi(is_open_mpi ? open_mpi_abi() : mpich_abi());
  dlerror();  // Leaves no message behind for the program to find.
  if (!is_known && is_first_rank()) {
    warn(
        text("the job has another MPI ({}) than Open MPI 4, Open MPI 5 or MPICH in its own ABI, so its MPI calls are "
             "not recorded",
             version.empty() ? "it gives no name" : version));
  }
  return is_known;
}

}  // namespace hccl_diag::mpi
