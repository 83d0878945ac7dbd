find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(HOST_LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 json-c libdw libelf zlib)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.c)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/")
add_library(contrail_core STATIC ${core_sources})
target_include_directories(contrail_core PUBLIC . ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/recorder/include)
target_compile_definitions(contrail_core PUBLIC _GNU_SOURCE CONTRAIL_VERSION="${PROJECT_VERSION}")
target_link_libraries(contrail_core PUBLIC PkgConfig::HOST_LIBRARIES ${IBERTY_LIBRARY}
                                           Threads::Threads m)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(contrail ${cli_sources})
target_link_libraries(contrail PRIVATE contrail_core)
install(TARGETS contrail)
