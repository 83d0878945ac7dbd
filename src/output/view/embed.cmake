# For `contrail report`, which zlib would keep waiting four times as long.
find_library(DEFLATE_LIBRARY deflate REQUIRED) # Debian 11 has no pkg-config file for it.
target_link_libraries(contrail_core PRIVATE ${DEFLATE_LIBRARY})

# Turns the files of web/ into web_files.c. A change to any of them configures again.
file(GLOB web_paths CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/page/*)
list(FILTER web_paths INCLUDE REGEX "\\.(html|css|js)$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_paths})

set(entries "")
foreach(path ${web_paths})
  get_filename_component(name ${path} NAME)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${hex}")
  string(APPEND entries "{\"${name}\", (const unsigned char[]){${bytes}0}},\n")
endforeach()
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/web_files.c CONTENT
     "#include \"output/view/page.h\"\nconst struct web_file web_files[] = {\n${entries}{0}};\n")
