# A project whose tests need a GPU even to be listed. Copy it anywhere and build it either way:
#
#   cmake -B build -DCMAKE_PREFIX_PATH=<where libkmd is installed>
#   cmake -B build -DKMD_GIT_URL=<libkmd's repository> -DKMD_GIT_TAG=<a commit>
cmake_minimum_required(VERSION 3.22)
project(kmd_example LANGUAGES CXX)

if(KMD_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(kmd GIT_REPOSITORY ${KMD_GIT_URL} GIT_TAG ${KMD_GIT_TAG})
  FetchContent_MakeAvailable(kmd)
else()
  find_package(kmd 0.1 REQUIRED)
endif()

find_package(GTest REQUIRED)
find_path(HSA_INCLUDE_DIR hsa/hsa.h PATHS /opt/rocm/include REQUIRED)
find_library(HSA_LIBRARY hsa-runtime64 PATHS /opt/rocm/lib REQUIRED)

add_executable(gpu_test gpu_test.cpp)
target_include_directories(gpu_test PRIVATE ${HSA_INCLUDE_DIR})
target_link_libraries(gpu_test PRIVATE GTest::gtest_main ${HSA_LIBRARY})

enable_testing()
include(GoogleTest)

# Both the listing, at build time, and each test run on two MI210.
kmd_emulate(gpu_test PROFILE mi210 GPUS 2)
gtest_discover_tests(gpu_test NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
add_test(NAME all_at_once COMMAND gpu_test)

# Any command, on another machine.
kmd_launcher(on_rdna PROFILE rx6800xt)
add_test(NAME rdna COMMAND ${on_rdna} $<TARGET_FILE:gpu_test>)
