pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

if(CMAKE_CROSSCOMPILING)
  set(unit_test_seconds 900) # under QEMU
else()
  set(unit_test_seconds 120)
endif()

# Makes each <directory>/test_<name>.py the ctest test <directory>.<name>, labelled <directory>.
function(kmd_python_tests directory)
  file(GLOB modules CONFIGURE_DEPENDS ${directory}/test_*.py)
  foreach(module IN LISTS modules)
    string(REGEX REPLACE ".*/test_(.*)\\.py$" "${directory}.\\1" name ${module})
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${module})
    set_tests_properties(${name} PROPERTIES LABELS ${directory} TIMEOUT 1200 SKIP_RETURN_CODE 77
      ENVIRONMENT "KMD_BUILD_DIR=${PROJECT_BINARY_DIR};KMD_GPU_CLANG=${KMD_GPU_CLANG}")
  endforeach()
endfunction()

add_subdirectory(unit)
add_subdirectory(preload)
add_subdirectory(harness)
add_subdirectory(suites)
add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(isa)

foreach(directory accuracy checks clients command coverage docs hsa_probe isa lint matrix packaging
                  profiles suites timing)
  kmd_python_tests(${directory})
endforeach()

# ctest starts the costliest first, so that no long test runs alone at the end. The costs are rough seconds.
set_tests_properties(isa.operations PROPERTIES COST 120)
set_tests_properties(clients.hip packaging.packaging packaging.release PROPERTIES COST 100)
set_tests_properties(clients.containers clients.discovery clients.images clients.ordering isa.programs
  matrix.matrix PROPERTIES COST 30)
