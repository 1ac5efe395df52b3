# The functions that find_package(kmd) and FetchContent give a project. See docs/ci.md.

# Sets <result> to the command line that runs what follows it on the emulated machine.
function(kmd_launcher result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROFILE;GPUS;KERNELS;ARITHMETIC" "FAULTS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kmd: expected PROFILE, GPUS, KERNELS, ARITHMETIC or FAULTS with a value, "
                        "found: " ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES})
  endif()

  # A plain path, as add_test expands no generator expression in a launcher before CMake 3.29.
  get_target_property(imported kmd::command IMPORTED)
  if(imported)
    get_target_property(command kmd::command LOCATION)
  else()
    get_target_property(command kmd::command KMD_BUILT_PATH)
  endif()

  set(path "${CMAKE_CURRENT_SOURCE_DIR}/${arg_PROFILE}")
  if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
    set(arg_PROFILE "${path}")
  endif()

  set(launcher "${command}" run)
  foreach(option profile gpus kernels arithmetic)
    string(TOUPPER ${option} keyword)
    if(DEFINED arg_${keyword})
      list(APPEND launcher --${option} "${arg_${keyword}}")
    endif()
  endforeach()
  foreach(fault IN LISTS arg_FAULTS)
    list(APPEND launcher --fault "${fault}")
  endforeach()
  set(${result} ${launcher} -- PARENT_SCOPE)
endfunction()

# Makes later calls of add_test and gtest_discover_tests run <target> on the emulated machine.
function(kmd_emulate target)
  kmd_launcher(launcher ${ARGN})
  if(CMAKE_VERSION VERSION_LESS 3.29)
    set_property(TARGET ${target} PROPERTY CROSSCOMPILING_EMULATOR ${launcher})
  else()
    set_property(TARGET ${target} PROPERTY TEST_LAUNCHER ${launcher})
  endif()
  add_dependencies(${target} kmd::command)
endfunction()
