# The Cortex-M firmware again, to show the recorder as a CMake target. It needs a cross compiler.
cmake_minimum_required(VERSION 3.18...3.22)
project(firmware C)

add_compile_options(-mcpu=cortex-m4 -mthumb -ffreestanding)

set(CONTRAIL_PORT cortex-m)
set(CONTRAIL_CONFIG_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cortex-m)
add_subdirectory(../../recorder recorder)

add_executable(firmware main.c kernel.c cortex-m/board.c)
target_link_libraries(firmware contrail::recorder gcc)
target_link_options(firmware PRIVATE -mcpu=cortex-m4 -mthumb -nostdlib -Wl,--gc-sections,--build-id
                    -T ${CMAKE_CURRENT_SOURCE_DIR}/cortex-m/board.ld)
