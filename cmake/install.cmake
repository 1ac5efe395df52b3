# `cmake --install` and CPack. The layout is the same everywhere: bin/kmd looks in ../lib.
include(CMakePackageConfigHelpers)

install(TARGETS kmd kmd_command EXPORT kmd-targets LIBRARY DESTINATION lib RUNTIME DESTINATION bin)
install(TARGETS kmd_hsa_tool LIBRARY DESTINATION lib)
if(TARGET hsa_probe)
  set_target_properties(hsa_probe PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kmd")
  install(TARGETS hsa_probe RUNTIME DESTINATION bin)
endif()

install(EXPORT kmd-targets NAMESPACE kmd:: DESTINATION lib/cmake/kmd)
write_basic_package_version_file(kmd-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/kmd-config.cmake cmake/kmd-functions.cmake
  ${PROJECT_BINARY_DIR}/kmd-config-version.cmake DESTINATION lib/cmake/kmd)

install(FILES tools/kmd/kmd.1 DESTINATION share/man/man1)
install(FILES tools/kmd/completion.bash RENAME kmd DESTINATION share/bash-completion/completions)
install(DIRECTORY configs DESTINATION share/kmd)
install(DIRECTORY docs DESTINATION share/doc/kmd)
install(FILES README.md LICENSE DESTINATION share/doc/kmd)

# The tarball carries cJSON, and its licence, so that it needs nothing but libc.
find_library(KMD_CJSON_LIBRARY libcjson.so.1)
find_file(KMD_CJSON_LICENSE NAMES doc/libcjson1/copyright licenses/cjson/LICENSE PATHS /usr/share
  DOC "For the tarball")
file(REAL_PATH "${KMD_CJSON_LIBRARY}" cjson)
install(FILES ${cjson} RENAME libcjson.so.1 DESTINATION lib/kmd COMPONENT bundled EXCLUDE_FROM_ALL)
install(FILES ${KMD_CJSON_LICENSE} RENAME LICENSE.cJSON DESTINATION share/doc/kmd
  COMPONENT bundled EXCLUDE_FROM_ALL)

set(KMD_BUNDLE_DIR "" CACHE PATH "More files for the tarball; tools/package adds hsa_probe's libraries")
if(KMD_BUNDLE_DIR)
  install(DIRECTORY ${KMD_BUNDLE_DIR}/ DESTINATION . USE_SOURCE_PERMISSIONS
    COMPONENT bundled EXCLUDE_FROM_ALL)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/cpack-generators.cmake)
set(CPACK_PACKAGE_FILE_NAME kmd-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The libkmd project")
set(CPACK_PACKAGE_DESCRIPTION "Lets unmodified ROCm software run on CPU-only machines.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # dpkg knows only this machine's architecture and libraries.
  set(KMD_GLIBC_VERSION 2.36 CACHE STRING "The glibc that a cross build is linked with, for the .deb")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libc6 (>= ${KMD_GLIBC_VERSION}), libcjson1, libelf1, libssl3, libzstd1 (>= 1.4.0), zlib1g")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libcjson1) # loaded with dlopen, so dpkg-shlibdeps misses it
endif()
include(CPack)
