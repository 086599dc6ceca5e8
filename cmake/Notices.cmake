# Runs at installation: copies the licences of the libraries just bundled into the folder `notices`.
find_program(dpkg_query dpkg-query)
foreach(library ${_CMAKE_DEPS})
  get_filename_component(library ${library} REALPATH)
  string(REGEX REPLACE "^(/usr)?/(.*)" "*/\\2" pattern ${library}) # A package may know it without /usr.
  execute_process(COMMAND ${dpkg_query} --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright ${notices}/${package} COPYONLY)
  else()
    message(STATUS "No licence was found for ${library}; add it before you pass the tree on")
  endif()
endforeach()
