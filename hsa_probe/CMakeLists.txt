# Sample code objects, build/samples/<target>.hsaco, for the targets that the compiler knows.
find_program(KMD_GPU_CLANG NAMES clang-19 clang-22 clang-21 clang-20 clang-18 clang
  DOC "A clang that can compile and link for amdgcn")
set(samples)
if(KMD_GPU_CLANG)
  # Version 4 is the newest that ROCr 5.2 loads.
  set(compile ${KMD_GPU_CLANG} --target=amdgcn-amd-amdhsa -nogpulib -O2 -mcode-object-version=4
    ${CMAKE_CURRENT_SOURCE_DIR}/sample.cl)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
  foreach(target gfx90a gfx942 gfx1030 gfx1100 gfx1151 gfx1201)
    set(sample ${PROJECT_BINARY_DIR}/samples/${target}.hsaco)
    set(failed 0)
    if(NOT EXISTS ${sample})
      execute_process(COMMAND ${compile} -mcpu=${target} -o ${sample}
        RESULT_VARIABLE failed ERROR_QUIET)
    endif()
    if(failed)
      message(STATUS "No sample for ${target}: ${KMD_GPU_CLANG} cannot compile and link it")
    else()
      add_custom_command(OUTPUT ${sample} COMMAND ${compile} -mcpu=${target} -o ${sample}
        DEPENDS sample.cl VERBATIM)
      list(APPEND samples ${sample})
    endif()
  endforeach()
endif()
add_custom_target(samples ALL DEPENDS ${samples})

find_path(KMD_HSA_INCLUDE_DIR hsa/hsa.h PATHS /opt/rocm/include)
pkg_check_modules(PROBE_LIBRARIES IMPORTED_TARGET libcjson libcrypto libelf libzstd zlib)
if(NOT KMD_HSA_INCLUDE_DIR OR NOT PROBE_LIBRARIES_FOUND)
  message(WARNING
    "hsa_probe is not built: it needs the headers of HSA, cJSON, OpenSSL, libelf, zstd and zlib")
  return()
endif()

# All that reads files and needs no runtime, which the fuzzer links too.
add_library(hsa_probe_reader STATIC bundle.c code_object.c compressed_bundle.c container.c file.c
  image_format.c inventory.c offload_binary.c reader.c report.c target.c text.c)
target_link_libraries(hsa_probe_reader PUBLIC PkgConfig::PROBE_LIBRARIES)

add_executable(hsa_probe agents.c load.c main.c probe.c runtime.c)
target_compile_definitions(hsa_probe PRIVATE PROBE_VERSION="${PROJECT_VERSION}")
target_include_directories(hsa_probe SYSTEM PRIVATE ${KMD_HSA_INCLUDE_DIR})
target_link_libraries(hsa_probe PRIVATE hsa_probe_reader ${CMAKE_DL_LIBS})
