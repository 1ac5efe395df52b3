pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_subdirectory(unit)
add_subdirectory(preload)
add_subdirectory(clients)
add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(isa)
