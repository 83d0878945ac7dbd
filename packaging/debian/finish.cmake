# What Debian's policy asks for and CPack does not do. CPack runs this on the staged files.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${share}/doc/contrail/changelog
     "contrail (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from the sources of version ${CPACK_PACKAGE_VERSION}.\n\n"
     " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")

configure_file(${CMAKE_CURRENT_LIST_DIR}/lintian-overrides ${share}/lintian/overrides/contrail
               COPYONLY)

file(GLOB pages ${share}/man/man1/*.1)
execute_process(COMMAND gzip -9n ${share}/doc/contrail/changelog ${pages}
                COMMAND_ERROR_IS_FATAL ANY)

# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
