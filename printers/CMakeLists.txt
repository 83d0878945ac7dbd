# The program looks for plugins relative to itself, so an installation can be moved.
set(printer_directory ${CMAKE_INSTALL_LIBDIR}/contrail/printers)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBDIR}/contrail/printers)
target_compile_definitions(contrail_core PRIVATE CONTRAIL_INSTALLED_PRINTERS="${from_program}")

add_library(hexdump MODULE hexdump.c)
target_include_directories(hexdump PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(hexdump PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/contrail-printers)
add_dependencies(contrail hexdump)

install(TARGETS hexdump LIBRARY DESTINATION ${printer_directory})
install(FILES ${PROJECT_SOURCE_DIR}/include/contrail/printer.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/contrail)
