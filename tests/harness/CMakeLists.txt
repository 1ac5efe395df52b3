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
