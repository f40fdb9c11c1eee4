# find_package(flopcast) gives the library flopcast::libflopcast, and flopcast_add_plugin(NAME SOURCE...), which builds NAME.so.
get_filename_component(flopcast_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)

if(NOT TARGET flopcast::libflopcast)
  get_filename_component(flopcast_LIBRARY "${flopcast_INCLUDE_DIR}/../lib/libflopcast.so" ABSOLUTE)
  add_library(flopcast::libflopcast SHARED IMPORTED)
  set_target_properties(flopcast::libflopcast PROPERTIES IMPORTED_LOCATION "${flopcast_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${flopcast_INCLUDE_DIR}" INTERFACE_LINK_LIBRARIES m)
endif()

function(flopcast_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE "${flopcast_INCLUDE_DIR}")
  target_link_libraries(${name} PRIVATE m)
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()
