# Builds binaries that need nothing but glibc 2.28, from the folder that scripts/wheel-toolchain fills. The environment
# names that folder and the architecture, because CMake passes no variables on to its trial builds.
set(_arch "$ENV{HCCL_DIAG_WHEEL_ARCH}")
set(_tools "$ENV{HCCL_DIAG_WHEEL_TOOLCHAIN}/tools")
set(_libraries "$ENV{HCCL_DIAG_WHEEL_TOOLCHAIN}/libraries")
set(_sysroot "${_tools}/${_arch}-conda-linux-gnu/sysroot")

if(NOT _arch STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR "${_arch}")
  set(CMAKE_CROSSCOMPILING_EMULATOR "qemu-${_arch}" -L "${_sysroot}")
endif()
set(CMAKE_C_COMPILER "${_tools}/bin/${_arch}-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${_tools}/bin/${_arch}-conda-linux-gnu-g++")

# No header or library of the build machine is found.
set(CMAKE_FIND_ROOT_PATH "${_libraries}" "${_sysroot}")
set(CMAKE_LIBRARY_ARCHITECTURE "${_arch}-linux-gnu")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(_kind IN ITEMS INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${_kind} ONLY)
endforeach()
set(_archives "${_libraries}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
set(ENV{PKG_CONFIG_LIBDIR} "${_archives}/pkgconfig:${_libraries}/usr/share/pkgconfig")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${_libraries}")

# gcc 14 reports these falsely, inside fmt and std::optional.
set(CMAKE_CXX_FLAGS_INIT "-Wno-array-bounds -Wno-maybe-uninitialized -Wno-stringop-overflow")
# conda's own specs would put the compiler's folder on the library path of every binary.
foreach(_kind IN ITEMS EXE SHARED MODULE)
  set(CMAKE_${_kind}_LINKER_FLAGS_INIT "-specs=builtin.specs -static-libstdc++ -static-libgcc -Wl,--as-needed,--gc-sections")
endforeach()
# Unlike a shared library, a static one does not bring along what it needs. The last four are parts of glibc 2.28.
set(CMAKE_CXX_STANDARD_LIBRARIES "\"-L${_archives}\" -lelf -lzstd -llzma -lbz2 -lz -lpthread -ldl -lrt -lm")
