# Installs the recorder: built for this machine, with its pkg-config file, and as sources.

# pkg-config would spoil the * in these, so the linker reads them from a file.
list(JOIN link_flags "\n" linker_words)
string(REPLACE "-Wl," "" linker_words "${linker_words}")
string(REPLACE "," "\n" linker_words "${linker_words}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/contrail/recorder.flags CONTENT "${linker_words}\n")

# pkg-config prefers this one when PKG_CONFIG_PATH names the build directory.
set(at @)
set(template ${CMAKE_CURRENT_LIST_DIR}/contrail-recorder.pc.in)
string(REPLACE " " "\\ " pc_prefix ${CMAKE_CURRENT_SOURCE_DIR})
string(REPLACE " " "\\ " pc_library_directory ${CMAKE_CURRENT_BINARY_DIR})
set(pc_sources "\${prefix}")
configure_file(${template} ${contrail_BINARY_DIR}/contrail-recorder-uninstalled.pc @ONLY)

set(installed ${CMAKE_INSTALL_DATADIR}/contrail/recorder)
set(pc_prefix "\${pcfiledir}/${to_prefix}")
set(pc_sources "\${prefix}${installed}")
set(pc_library_directory "\${prefix}${CMAKE_INSTALL_LIBDIR}")
configure_file(${template} contrail-recorder.pc @ONLY)

install(TARGETS contrail-recorder)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/contrail/recorder.flags
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/contrail)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/contrail-recorder.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ./ DESTINATION ${installed} PATTERN compile_flags.txt EXCLUDE)
