find_package(Python3 3.9 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND OR CONTRAIL_SANITIZE)
  message(STATUS "The Python package is left out. It needs Python 3.9 or later, with its headers.")
  return()
endif()

# This holds the package as it is installed, so PYTHONPATH=build/python/site finds it.
set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
add_library(contrail_python MODULE native.c)
target_include_directories(contrail_python SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_link_libraries(contrail_python PRIVATE contrail_library_objects)
target_link_options(contrail_python PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(contrail_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                                                 LIBRARY_OUTPUT_DIRECTORY ${site}/contrail)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     contrail/*.py contrail/*.pyi contrail/py.typed pyspark_contrail.py)
foreach(module ${modules})
  configure_file(${module} ${site}/${module} COPYONLY)
endforeach()

# Where Python looks for packages depends on the prefix, which is given only at installation.
set(CONTRAIL_PYTHON_DIR "" CACHE STRING "Where the Python package goes, below the prefix")
install(CODE "
  set(directory \"${CONTRAIL_PYTHON_DIR}\")
  if(NOT directory)
    execute_process(COMMAND \"${Python3_EXECUTABLE}\" \"${CMAKE_CURRENT_SOURCE_DIR}/site_directory.py\"
                            \"\${CMAKE_INSTALL_PREFIX}\" OUTPUT_VARIABLE directory)
  endif()
  file(INSTALL \"${site}/\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/\${directory}\"
       PATTERN __pycache__ EXCLUDE)")
