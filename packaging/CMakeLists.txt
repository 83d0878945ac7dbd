include(CMakePackageConfigHelpers)

# Not under lib/ARCH, where a cross build for firmware would not look.
set(cmake_directory ${CMAKE_INSTALL_DATADIR}/cmake/contrail)
configure_package_config_file(contrail-config.cmake.in contrail-config.cmake
                              INSTALL_DESTINATION ${cmake_directory}
                              PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(contrail-config-version.cmake COMPATIBILITY SameMajorVersion
                                 ARCH_INDEPENDENT)
install(EXPORT contrail-targets NAMESPACE contrail:: DESTINATION ${cmake_directory})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/contrail-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/contrail-config-version.cmake
        DESTINATION ${cmake_directory})

install(FILES completion.bash RENAME contrail
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
        DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN compile_flags.txt EXCLUDE PATTERN build EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/printers/hexdump.c DESTINATION ${CMAKE_INSTALL_DOCDIR}/printers)

# The manual and the examples refer to other files by their place in the sources.
function(link_beside_manual name target)
    get_filename_component(directory ${name} DIRECTORY)
    file(RELATIVE_PATH path ${CMAKE_INSTALL_FULL_DOCDIR}/${directory} ${target})
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${directory})
    file(CREATE_LINK ${path} ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
endfunction()
link_beside_manual(recorder ${CMAKE_INSTALL_FULL_DATADIR}/contrail/recorder)
link_beside_manual(include/contrail ${CMAKE_INSTALL_FULL_INCLUDEDIR}/contrail)
link_beside_manual(LICENSE ${CMAKE_INSTALL_FULL_DOCDIR}/copyright)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(debian ${CMAKE_CURRENT_SOURCE_DIR}/debian)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Contrail authors <nobody@localhost>")
if(DEFINED ENV{DEBEMAIL} AND DEFINED ENV{DEBFULLNAME})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_PACKAGE_DESCRIPTION
    "Contrail reads the event records of RTEMS, records on RTEMS, bare metal and
Linux, traces compiled code at link time, and writes the Common Trace Format.
It prints, analyses and draws any CTF trace, and holds it to timing rules.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${debian}/finish.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13 | libarchive13t64") # It is loaded on demand.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS xdg-utils)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "babeltrace2, bash-completion, gcc | c-compiler, pkgconf")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/shlibs ${debian}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
