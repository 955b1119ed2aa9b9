# Cross-compiles for Ascend's hosts and cards with Debian's g++-aarch64-linux-gnu. Use it with
# -DHCCL_DIAG_BUILD_TOOLS=OFF: the libraries need only headers, which are the same for every architecture.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

# Some packages, such as fmt, file their CMake package under the build machine's architecture.
list(APPEND CMAKE_PREFIX_PATH "/usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake")
