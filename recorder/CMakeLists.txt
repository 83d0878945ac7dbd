# For firmware: set(CONTRAIL_PORT cortex-m), add_subdirectory() this directory, and link
# contrail::recorder. CONTRAIL_PORT may also be the path of a directory with a contrail_port.h, and
# CONTRAIL_CONFIG_DIRECTORY that of one with a contrail_config.h.
if(NOT CONTRAIL_PORT)
  set(CONTRAIL_PORT posix)
endif()
get_filename_component(port ${CONTRAIL_PORT} ABSOLUTE BASE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/ports)

file(GLOB sources CONFIGURE_DEPENDS core/*.c transports/*.c maps/*.c maps/syntax/*.c
                                    ${port}/*.c)
if(CONTRAIL_PORT MATCHES "^(cortex-m|riscv)$")
  list(FILTER sources EXCLUDE REGEX "/transports/files\\.c$")
endif()
add_library(contrail-recorder STATIC ${sources})
add_library(contrail::recorder ALIAS contrail-recorder)
target_include_directories(contrail-recorder PUBLIC include ${port} ${CONTRAIL_CONFIG_DIRECTORY})
target_compile_options(contrail-recorder PRIVATE -ffunction-sections -fdata-sections)

if(NOT CONTRAIL_PORT STREQUAL posix)
  return()
endif()

# A static C library needs the wrapper after our library has gone by. A plugin's events must outlive
# dlclose().
set(link_flags -Wl,--wrap=_exit,--wrap=_Exit,--undefined=__wrap__exit -Wl,-z,nodelete)
find_package(Threads REQUIRED)
target_link_libraries(contrail-recorder PUBLIC Threads::Threads INTERFACE ${link_flags}
                      -Wl,--export-dynamic-symbol-list=${port}/exports.list)
set_target_properties(contrail-recorder PROPERTIES C_VISIBILITY_PRESET default
                                                   POSITION_INDEPENDENT_CODE ON)

if(NOT PROJECT_NAME STREQUAL contrail)
  return()
endif()

list(JOIN link_flags " " pc_link_flags)

# pkg-config prefers this one when PKG_CONFIG_PATH names the build directory.
set(pc_prefix ${CMAKE_CURRENT_SOURCE_DIR})
set(pc_sources "\${prefix}")
set(pc_library_directory ${CMAKE_CURRENT_BINARY_DIR})
configure_file(ports/posix/contrail-recorder.pc.in
               ${PROJECT_BINARY_DIR}/contrail-recorder-uninstalled.pc @ONLY)

file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
set(pc_prefix "\${pcfiledir}/${to_prefix}")
set(installed ${CMAKE_INSTALL_DATADIR}/contrail/recorder)
set(pc_sources "\${prefix}${installed}")
set(pc_library_directory "\${prefix}${CMAKE_INSTALL_LIBDIR}")
configure_file(ports/posix/contrail-recorder.pc.in contrail-recorder.pc @ONLY)

install(TARGETS contrail-recorder)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/contrail-recorder.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
# Firmware compiles the recorder itself.
install(DIRECTORY ./ DESTINATION ${installed})
