# Makes build/tests/bin/<directory>_<name> from each <name>.c in a directory.
# The remaining arguments are what the programs link.
function(kmd_client_programs directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.c)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${directory}_${name} ${source})
    target_include_directories(${directory}_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(${directory}_${name} SYSTEM PRIVATE ${LIBDRM_INCLUDE_DIRS})
    target_link_libraries(${directory}_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
  endforeach()
endfunction()

kmd_client_programs(libc)

find_path(KMD_HSA_INCLUDE_DIR hsa/hsa.h PATHS /opt/rocm/include)
find_library(KMD_HSA_LIBRARY hsa-runtime64 PATHS /opt/rocm/lib)
if(KMD_HSA_INCLUDE_DIR AND KMD_HSA_LIBRARY)
  add_library(hsa_runtime INTERFACE)
  target_include_directories(hsa_runtime SYSTEM INTERFACE ${KMD_HSA_INCLUDE_DIR})
  target_link_libraries(hsa_runtime INTERFACE ${KMD_HSA_LIBRARY})
  kmd_client_programs(hsa hsa_runtime)
endif()

# Each test_<name>.py is the test clients.<name>.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "clients.\\1" name ${module})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${module})
  set_tests_properties(${name} PROPERTIES LABELS clients TIMEOUT 1200 SKIP_RETURN_CODE 77
    ENVIRONMENT "KMD_BUILD_DIR=${PROJECT_BINARY_DIR};KMD_GPU_CLANG=${KMD_GPU_CLANG}")
endforeach()

# ctest starts the costliest first, so that no long test runs alone at the end. The costs are rough seconds.
set_tests_properties(clients.hip clients.packaging clients.release PROPERTIES COST 100)
set_tests_properties(clients.containers clients.discovery clients.images clients.matrix clients.ordering
  PROPERTIES COST 30)
