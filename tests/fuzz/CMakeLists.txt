# Each <name>_fuzzer.c is a libFuzzer target, which tools/fuzz builds and runs. Other builds only
# compile them, so that they keep up with the library and can be linted.
function(kmd_fuzzer name)
  if(KMD_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${name}_fuzzer ${name}_fuzzer.c)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${name}_fuzzer.c)
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
endfunction()

kmd_fuzzer(profile kmd_sysfs profile_test_support -Wl,--wrap=read_file)
kmd_fuzzer(ioctl driver_test_support -Wl,--wrap=copy_to_user,--wrap=user_range_populate)
kmd_fuzzer(packet driver_test_support)
kmd_fuzzer(shader kmd_gpu)
if(TARGET hsa_probe_reader)
  kmd_fuzzer(bundle hsa_probe_reader -Wl,--wrap=file_map,--wrap=file_unmap)
  target_include_directories(bundle_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
endif()

# The lane operations take minutes to instrument, so only one width of them is.
if(KMD_SANITIZE MATCHES fuzzer-no-link)
  set(is_wide $<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,kmd_lanes_baseline>>)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/kmd/shader/steps/lanes/operations.c
    TARGET_DIRECTORY kmd_shader APPEND PROPERTY COMPILE_OPTIONS "$<${is_wide}:-O0;-fno-sanitize=all>")
endif()
