# A program for real LTTng-UST to trace, in the tests and the benchmarks of the reader.
pkg_check_modules(LTTNG_UST IMPORTED_TARGET lttng-ust)
if(LTTNG_UST_FOUND)
  add_executable(ust_workload workload.c)
  target_include_directories(ust_workload PRIVATE .)
  target_compile_options(ust_workload PRIVATE -fno-sanitize=all)
  target_link_options(ust_workload PRIVATE -fno-sanitize=all -pie)
  target_link_libraries(ust_workload PRIVATE lttng-ust-dl PkgConfig::LTTNG_UST pthread)
endif()
