pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE contrail_core PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

add_subdirectory(threads)
add_subdirectory(ust)

add_executable(library_dump library_dump.c)
target_link_libraries(library_dump PRIVATE contrail_library)
add_executable(library_tables ${PROJECT_SOURCE_DIR}/examples/library/tables.c)
target_link_libraries(library_tables PRIVATE contrail_library)
add_executable(library_example ${PROJECT_SOURCE_DIR}/examples/library/switches.c)
target_link_libraries(library_example PRIVATE contrail_library)
