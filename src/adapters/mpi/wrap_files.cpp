// The collective calls on files. A file counts as a communicator of its own, since its calls have their own order.
// A rank that reads or writes by itself waits for nobody, so such calls are left out.
#include "adapters/mpi/call.hpp"
#include "adapters/mpi/wrap.hpp"

using namespace hccl_diag::mpi;

WRAP(File_open, Comm comm, const char* name, int mode, Opaque info, File* file) {
  Derivation call(comm, HCCL_DIAG_FILE_OPEN, Mode::blocking, CALL_SITE);
  return call.opened(REAL(File_open)(comm, name, mode, info, file), file);
}

WRAP(File_close, File* file) {
  const File closed = file != nullptr ? *file : File{};
  Call call(closed, Mode::blocking, CALL_SITE);
  call.begin_collective(describe::without_data, HCCL_DIAG_FILE_CLOSE);
  if (call.comm()) call.adapter()->remove(abi().handle(closed));
  return call.returned(REAL(File_close)(file));
}

// clang-format off

#define FILE_CONTROL(name, parameters, arguments)                          \
  WRAP(name, UNPACK parameters) {                                          \
    Call call(file, Mode::blocking, CALL_SITE);                            \
    call.begin_collective(describe::without_data, HCCL_DIAG_FILE_CONTROL); \
    return call.returned(REAL(name)(UNPACK arguments));                    \
  }

FILE_CONTROL(File_sync, (File file), (file))
FILE_CONTROL(File_set_size, (File file, Offset size), (file, size))
FILE_CONTROL(File_preallocate, (File file, Offset size), (file, size))
FILE_CONTROL(File_set_info, (File file, Opaque info), (file, info))
FILE_CONTROL(File_set_atomicity, (File file, int flag), (file, flag))
FILE_CONTROL(File_seek_shared, (File file, Offset offset, int whence), (file, offset, whence))
FILE_CONTROL(File_set_view, (File file, Offset start, Type element, Type layout, const char* encoding, Opaque info),
             (file, start, element, layout, encoding, info))

/// Wraps a blocking access and the beginning of its split form. The end of that is left out.
#define FILE_ACCESS(name, kind, parameters, arguments)                                            \
  WRAP_BOTH_COUNTS(name, (UNPACK parameters, void* buffer, Count count, Type type, Status* status), \
    Call call(file, Mode::blocking, CALL_SITE);                                                   \
    call.begin_collective(describe::file_access, kind, {count, type});                            \
    return call.returned(real(UNPACK arguments, buffer, count, type, status));)                   \
  WRAP_BOTH_COUNTS(name##_begin, (UNPACK parameters, void* buffer, Count count, Type type),       \
    Call call(file, Mode::blocking, CALL_SITE);                                                   \
    call.begin_collective(describe::file_access, kind, {count, type});                            \
    return call.returned(real(UNPACK arguments, buffer, count, type));)

#define IMMEDIATE_FILE_ACCESS(name, kind, parameters, arguments)                                        \
  WRAP_BOTH_COUNTS(name, (UNPACK parameters, void* buffer, Count count, Type type, RequestSlot* request), \
    Call call(file, Mode::immediate, CALL_SITE);                                                        \
    call.begin_collective(describe::file_access, kind, {count, type});                                  \
    return call.started(real(UNPACK arguments, buffer, count, type, request), request);)

#define FILE_ACCESSES(verb, kind)                                                              \
  FILE_ACCESS(File_##verb##_all, kind, (File file), (file))                                    \
  FILE_ACCESS(File_##verb##_ordered, kind, (File file), (file))                                \
  FILE_ACCESS(File_##verb##_at_all, kind, (File file, Offset offset), (file, offset))          \
  IMMEDIATE_FILE_ACCESS(File_i##verb##_all, kind, (File file), (file))                         \
  IMMEDIATE_FILE_ACCESS(File_i##verb##_at_all, kind, (File file, Offset offset), (file, offset))

FILE_ACCESSES(read, HCCL_DIAG_FILE_READ)
FILE_ACCESSES(write, HCCL_DIAG_FILE_WRITE)

// clang-format on
