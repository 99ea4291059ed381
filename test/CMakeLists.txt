pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(harness STATIC unit/harness.c)
target_link_libraries(harness PUBLIC controller PkgConfig::CHECK)
target_compile_definitions(harness PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

file(GLOB suites CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${suites})
  get_filename_component(suite ${source} NAME_WE)
  add_executable(${suite} ${source})
  target_link_libraries(${suite} PRIVATE harness)
  add_test(NAME ${suite} COMMAND ${suite})
endforeach()
