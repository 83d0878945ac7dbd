# A page is the program's own --help, and then the sections in this directory.
find_program(SCDOC scdoc)
if(NOT SCDOC OR CMAKE_CROSSCOMPILING)
  message(NOTICE "Building without man pages: they need scdoc, and a program that runs here.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} contrail*.scd)
if(NOT elfutils_libraries)
  list(REMOVE_ITEM sources contrail-link.scd)
endif()
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.1)
  add_custom_command(OUTPUT ${page} VERBATIM
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-page.sh $<TARGET_FILE:contrail>
                             ${SCDOC} ${name} ${page}
                     DEPENDS contrail make-page.sh help.awk statuses.scd ${source})
  list(APPEND pages ${page})
endforeach()
add_custom_target(man-pages ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
