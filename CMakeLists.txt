cmake_minimum_required(VERSION 3.18...3.22)
project(contrail VERSION 0.3.0 DESCRIPTION "Tracing toolchain for real-time systems" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" contrail_IS_TOP_LEVEL)
# A project that takes this one in wants the recorder, and may have no host to build for.
option(CONTRAIL_HOST "Build the program and its library too" ${contrail_IS_TOP_LEVEL})
if(NOT CONTRAIL_HOST)
  add_subdirectory(recorder)
  return()
endif()

option(CONTRAIL_TESTS "Build the tests and benchmark helpers" OFF)
option(CONTRAIL_WERROR "Fail on a compiler's warning" ${CONTRAIL_TESTS})
set(CONTRAIL_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(contrail_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
# Assertions stay on: they guard our own invariants and sit outside the event loops.
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
# For the pkg-config files, which name no absolute path, so that an installation can be moved.
file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11.2)
  add_compile_options(-Wno-missing-field-initializers) # It misreads nested compound literals.
endif()
if(CONTRAIL_WERROR)
  add_compile_options(-Werror)
endif()
if(CONTRAIL_SANITIZE)
  add_compile_options(-O1 -fsanitize=${CONTRAIL_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CONTRAIL_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
include(src/without_elfutils/choose.cmake)

add_subdirectory(recorder)
add_subdirectory(src)
add_subdirectory(printers)
if(contrail_IS_TOP_LEVEL)
  add_subdirectory(python)
  add_subdirectory(man)
  add_subdirectory(packaging)
endif()

if(CONTRAIL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
