# The target contrail::recorder, which is compiled with the flags of the project that takes it in.
# CONTRAIL_PORT is the name of a port, or the path of a directory with a contrail_port.h.
# CONTRAIL_CONFIG_DIRECTORY is that of one with a contrail_config.h.
cmake_minimum_required(VERSION 3.13...3.22)
project(contrail-recorder LANGUAGES C)

if(NOT CONTRAIL_PORT AND UNIX)
  set(CONTRAIL_PORT posix)
endif()
get_filename_component(port "${CONTRAIL_PORT}" ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR}/ports)
if(NOT EXISTS ${port}/contrail_port.h)
  message(FATAL_ERROR "CONTRAIL_PORT is '${CONTRAIL_PORT}'. Set it to the name of a directory in "
                      "${PROJECT_SOURCE_DIR}/ports, or the full path of a directory with a contrail_port.h.")
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.c transports/*.c maps/*.c maps/syntax/*.c
                                    ${port}/*.c)
if(CONTRAIL_PORT MATCHES "^(aarch64|cortex-a|cortex-m|freertos|powerpc|riscv|sparc)$")
  list(FILTER sources EXCLUDE REGEX "/transports/files\\.c$")
endif()
add_library(contrail-recorder STATIC ${sources})
add_library(contrail::recorder ALIAS contrail-recorder)
set_target_properties(contrail-recorder PROPERTIES C_STANDARD 11 C_EXTENSIONS ON)
target_include_directories(contrail-recorder PUBLIC include ${port} ${CONTRAIL_CONFIG_DIRECTORY})
target_compile_options(contrail-recorder PRIVATE -ffunction-sections -fdata-sections)

if(CONTRAIL_PORT STREQUAL freertos)
  # These are the targets of the kernel's own CMake files. Its hooks call the recorder, and back.
  target_link_libraries(contrail-recorder PUBLIC freertos_kernel)
  target_include_directories(freertos_config INTERFACE include ${port} ${CONTRAIL_CONFIG_DIRECTORY})
  target_link_libraries(freertos_kernel PRIVATE contrail-recorder)
endif()

if(NOT CONTRAIL_PORT STREQUAL posix)
  return()
endif()

# A static C library needs the wrapper after our library has gone by. A plugin's events must outlive
# dlclose(), and go to the program's recorder rather than to one of its own.
set(link_flags -Wl,--wrap=_exit,--wrap=_Exit,--undefined=__wrap__exit -Wl,-z,nodelete
               -Wl,--export-dynamic-symbol=contrail_*)
find_package(Threads REQUIRED)
target_link_libraries(contrail-recorder PUBLIC Threads::Threads INTERFACE ${link_flags})
set_target_properties(contrail-recorder PROPERTIES C_VISIBILITY_PRESET default
                                                   POSITION_INDEPENDENT_CODE ON)

if(contrail_IS_TOP_LEVEL AND CONTRAIL_HOST)
  include(${contrail_SOURCE_DIR}/packaging/recorder.cmake)
endif()
