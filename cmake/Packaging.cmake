# What an installation has besides its targets, and the packages made of it. Every path in it is relative to its root,
# so it can be moved. Libraries go to lib/ on every system, because the tool looks for them there.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/hccl include/hccl_diag DESTINATION include)
install(FILES README.md DESTINATION share/doc/hccl-diag)
install(DIRECTORY docs examples DESTINATION share/doc/hccl-diag PATTERN CMakeLists.txt EXCLUDE)

install(TARGETS hccl_diag_headers EXPORT hccl_diag)
install(EXPORT hccl_diag NAMESPACE hccl_diag:: FILE hccl_diag-config.cmake DESTINATION lib/cmake/hccl_diag)
# A program written against a release works with every later one.
write_basic_package_version_file(hccl_diag-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/hccl_diag-config-version.cmake" DESTINATION lib/cmake/hccl_diag)

file(CONFIGURE OUTPUT hccl_diag.pc @ONLY CONTENT [[
prefix=${pcfiledir}/../..
libdir=${prefix}/lib
includedir=${prefix}/include

Name: hccl_diag
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Libs: -L${libdir} -lhccl_diag
Cflags: -I${includedir}
]])
install(FILES "${PROJECT_BINARY_DIR}/hccl_diag.pc" DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "hccl-diag")
  set(CPACK_PACKAGE_DESCRIPTION "When a distributed job is slow or hung, one command names the rank.")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
  set(CPACK_PACKAGE_FILE_NAME "hccl-diag-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/triggers")
  file(CONFIGURE OUTPUT triggers CONTENT "activate-noawait ldconfig\n")
  if(HCCL_DIAG_BUILD_TOOLS)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3")
  endif()
  include(CPack)
endif()
