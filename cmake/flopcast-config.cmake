# find_package(flopcast) gives flopcast_add_plugin(NAME SOURCE...), which builds NAME.so.
get_filename_component(flopcast_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)

function(flopcast_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE "${flopcast_INCLUDE_DIR}")
  target_link_libraries(${name} PRIVATE m)
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()
