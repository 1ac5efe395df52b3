cmake_minimum_required(VERSION 3.22)
project(kmd VERSION 0.1.0 DESCRIPTION "An emulated AMD GPU for Linux machines with none" LANGUAGES C)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

option(KMD_BUILD_TESTS "Build libkmd's tests" ${PROJECT_IS_TOP_LEVEL})
option(KMD_BUILD_PROBE "Build hsa_probe and its sample code objects" ${PROJECT_IS_TOP_LEVEL})
option(KMD_WERROR "Treat compiler warnings as errors" OFF)
option(KMD_ONE_WIDTH "Compile the lane operations only for this CPU, which builds sooner" OFF)
set(KMD_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${KMD_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Results must have the same bits as on x86-64, and one binary must load with pages of up to 64 KiB.
  add_compile_options(-fsigned-char -ffp-contract=off)
  add_compile_definitions(LITTLEENDIAN_CPU) # The headers of ROCm 5 recognise only x86.
  add_link_options(LINKER:-z,max-page-size=65536)
endif()
if(KMD_SANITIZE)
  add_compile_options(-fsanitize=${KMD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KMD_SANITIZE})
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # Here the library is a tool: whatever the parent's flags, it must be fast, exact and load anywhere.
  add_compile_options(-O2 -fno-sanitize=all -fno-fast-math)
  add_link_options(-fno-sanitize=all -fno-fast-math)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBDRM REQUIRED libdrm)

add_subdirectory(kmd)
add_subdirectory(tools/kmd)
include(cmake/kmd-functions.cmake)

if(KMD_BUILD_PROBE)
  add_subdirectory(hsa_probe)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(KMD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
