# A project of its own, because all the code must be instrumented, by Clang.
cmake_minimum_required(VERSION 3.18...3.22)
project(contrail_fuzz LANGUAGES C)

set(CMAKE_BUILD_TYPE Fuzz)
set(CMAKE_C_FLAGS_FUZZ "-O1 -gline-tables-only -fno-omit-frame-pointer")
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
add_compile_options(${sanitizers})
add_link_options(${sanitizers})
set(CONTRAIL_HOST ON)
add_subdirectory(../.. product EXCLUDE_FROM_ALL)
# Each part of a schema then has an allocation, and red zones, of its own.
set_source_files_properties(${contrail_SOURCE_DIR}/src/ctf/schema/schema.c TARGET_DIRECTORY
                            contrail_core PROPERTIES COMPILE_DEFINITIONS ARENA_CHUNK_SIZE=0)
# The paths that threads take through these are a matter of chance, and must not steer a run.
file(GLOB_RECURSE threaded ${contrail_SOURCE_DIR}/src/*.c)
list(FILTER threaded INCLUDE REGEX "/(pipeline|parallel|directory_writer|double_buffer|.*_ahead)\\.c$")
set_source_files_properties(${threaded} TARGET_DIRECTORY contrail_core
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)

# The harnesses call the program's commands, so a finding is a command line that fails.
get_target_property(program_sources contrail SOURCES)
list(FILTER program_sources EXCLUDE REGEX "/main\\.c$")
add_library(commands STATIC ${program_sources})
target_link_libraries(commands PUBLIC contrail_core)
set_target_properties(contrail PROPERTIES SOURCES cli/main.c EXCLUDE_FROM_ALL OFF
                                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(contrail PRIVATE commands)
set_target_properties(hexdump PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                         ${PROJECT_BINARY_DIR}/contrail-printers)

add_library(support OBJECT fuzz.c interposed.c mutate.c)
target_compile_definitions(support PUBLIC FIXTURES="${contrail_SOURCE_DIR}/tests/fixtures")
target_link_libraries(support PUBLIC commands)
foreach(name dwarf_getscopes g_get_monotonic_time g_get_num_processors source_read)
  target_link_options(support INTERFACE LINKER:--wrap=${name})
endforeach()

file(GLOB harnesses CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${harnesses})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_gdb PRIVATE LINKER:--wrap=link_connect,--wrap=link_write,--wrap=g_usleep)
target_link_options(fuzz_replies PRIVATE LINKER:--wrap=link_open,--wrap=link_write)

set(recorder ${contrail_SOURCE_DIR}/recorder)
file(GLOB target_sources CONFIGURE_DEPENDS ${recorder}/core/*.c ${recorder}/transports/*.c
     ${recorder}/maps/*.c)
add_library(target OBJECT target/target.c ../recorder/fake/port.c ${target_sources})
target_include_directories(target PRIVATE ../recorder/fake ${recorder}/include)
target_compile_options(target PRIVATE -include ${PROJECT_SOURCE_DIR}/target/state.h)
target_link_libraries(fuzz_requests PRIVATE target)
