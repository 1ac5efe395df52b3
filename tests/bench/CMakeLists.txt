add_executable(stopwatch stopwatch.c)
target_include_directories(stopwatch PRIVATE ${PROJECT_SOURCE_DIR})
