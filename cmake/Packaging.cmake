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

set(HCCL_DIAG_LICENSES_DIR "" CACHE PATH "A folder with the licences of the libraries that are linked statically")
if(HCCL_DIAG_LICENSES_DIR)
  install(DIRECTORY "${HCCL_DIAG_LICENSES_DIR}/" DESTINATION share/doc/hccl-diag/licenses)
endif()

if(SKBUILD)
  # A wheel holds the installation in hccl_diag/prefix. These files go around it, where Python and pip look for them.
  get_directory_property(python_dir DIRECTORY tools DEFINITION HCCL_DIAG_PYTHON_DIR)
  install(DIRECTORY "${SKBUILD_PLATLIB_DIR}/hccl_diag/prefix/${python_dir}/hccl_diag"
    DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT wheel USE_SOURCE_PERMISSIONS)
  install(FILES tools/python/_hccl_diag_command.py DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT wheel)
  if(HCCL_DIAG_LICENSES_DIR)
    install(DIRECTORY "${HCCL_DIAG_LICENSES_DIR}/" DESTINATION "${SKBUILD_METADATA_DIR}/licenses" COMPONENT wheel)
  endif()
elseif(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "hccl-diag")
  set(CPACK_PACKAGE_DESCRIPTION "When a distributed job is slow or hung, one command names the rank.")
  set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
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
