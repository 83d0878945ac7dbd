find_package(Threads REQUIRED)
pkg_check_modules(HOST_LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.66 json-c>=0.14 zlib)
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(ARCHIVE REQUIRED libarchive) # Only its headers: it is loaded on demand.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER core_sources EXCLUDE REGEX "^(cli|library|without_elfutils)/")
if(NOT elfutils_libraries)
  list(FILTER core_sources EXCLUDE REGEX "^link/")
  list(REMOVE_ITEM core_sources control/elf_catalogue.c symbols/elf_table.c symbols/segments.c
                                symbols/symbols.c)
  list(APPEND core_sources without_elfutils/symbols.c)
  list(TRANSFORM cli_sources REPLACE "/cli/link\\.c$" /without_elfutils/link.c)
endif()

# The syntax of the maps is the recorder's, because targets read it too.
file(GLOB syntax_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recorder/maps/syntax/*.c)
add_library(contrail_core STATIC ${core_sources} ${syntax_sources})
include(output/view/embed.cmake)
target_sources(contrail_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/web_files.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(contrail_core PRIVATE -mprfchw) # A no-op on the CPUs that lack it.
endif()
target_include_directories(contrail_core PUBLIC . ${PROJECT_SOURCE_DIR}/include
                                                ${PROJECT_SOURCE_DIR}/recorder
                                                ${PROJECT_SOURCE_DIR}/recorder/include)
target_include_directories(contrail_core PRIVATE ${HTTP_INCLUDE_DIRS} ${ARCHIVE_INCLUDE_DIRS})
target_compile_definitions(contrail_core PUBLIC _GNU_SOURCE CONTRAIL_VERSION="${PROJECT_VERSION}")
# The compiler then refuses what the oldest supported systems lack.
target_compile_definitions(contrail_core PUBLIC GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66
                                                GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66)
target_link_libraries(contrail_core PUBLIC PkgConfig::HOST_LIBRARIES ${elfutils_libraries}
                                           Threads::Threads ${CMAKE_DL_LIBS} m)

set(view_sources ${cli_sources})
list(FILTER view_sources EXCLUDE REGEX "/(main|link|control|convert)\\.c$")
list(FILTER cli_sources EXCLUDE REGEX "/view(_main)?\\.c$")
add_executable(contrail ${cli_sources})
add_executable(contrail-view ${view_sources})
add_dependencies(contrail contrail-view)
target_link_libraries(contrail PRIVATE contrail_core)
target_link_libraries(contrail-view PRIVATE contrail_core PkgConfig::HTTP)
install(TARGETS contrail-view)
install(TARGETS contrail EXPORT contrail-targets)

# `contrail link` compiles the recorder for the user's target.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/recorder ${PROJECT_BINARY_DIR}/recorder-sources SYMBOLIC)
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(link/driver/ports.c PROPERTIES COMPILE_DEFINITIONS
                            CONTRAIL_RECORDER_FROM_PROGRAM="${to_data}/contrail/recorder")

file(GLOB library_sources CONFIGURE_DEPENDS library/*.c)
add_library(contrail_library_objects OBJECT ${library_sources})
target_link_libraries(contrail_library_objects PUBLIC contrail_core)
add_library(contrail_library SHARED)
set_target_properties(contrail_library PROPERTIES OUTPUT_NAME contrail VERSION ${PROJECT_VERSION}
                                                  SOVERSION 0 EXPORT_NAME reader)
target_include_directories(contrail_library INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(contrail_library PRIVATE contrail_library_objects)
target_link_options(contrail_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
configure_file(${PROJECT_SOURCE_DIR}/packaging/contrail.pc.in contrail.pc @ONLY)
install(TARGETS contrail_library EXPORT contrail-targets)
install(FILES ../include/contrail/arrow.h ../include/contrail/reader.h ../include/contrail/tables.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/contrail)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/contrail.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
