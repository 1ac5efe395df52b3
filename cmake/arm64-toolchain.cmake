# Cross-compiles for arm64 with what `tools/setup arm64` installs. See docs/guides/arm64.md.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

get_filename_component(tools ${CMAKE_CURRENT_LIST_DIR}/../tools ABSOLUTE)
if(NOT CMAKE_SYSROOT)
  execute_process(COMMAND bash -c ". ./common.sh && printf %s \"$stacks/arm64-sysroot\""
    WORKING_DIRECTORY ${tools} OUTPUT_VARIABLE CMAKE_SYSROOT)
endif()
if(NOT IS_DIRECTORY ${CMAKE_SYSROOT})
  message(FATAL_ERROR "There are no arm64 libraries in ${CMAKE_SYSROOT}: run tools/setup arm64")
endif()

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR}
  ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)

set(CMAKE_CROSSCOMPILING_EMULATOR ${tools}/stack arm64)
