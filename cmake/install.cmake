# What is installed besides the programs, and the Debian package. The programs find everything from their own folder, so the
# tree can be moved, and its layout is fixed.

# The headers of plug-ins lie in one folder, and so name each other without theirs.
set(runtime_headers flopcast calls collectives data graph loop messages modules rank streams workload)
list(TRANSFORM runtime_headers REPLACE ".+" "sim/runtime/\\0.h")
foreach(header sim/base/setting.h ${runtime_headers} kernels/kernels.h workloads/helpers.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  cmake_path(GET header FILENAME name)
  file(READ ${header} text)
  string(REGEX REPLACE "#include \"[a-z]+/" "#include \"" text "${text}")
  file(CONFIGURE OUTPUT include/flopcast/${name} CONTENT "@text@" @ONLY)
endforeach()
configure_file(cmake/flopcast.pc.in share/pkgconfig/flopcast.pc @ONLY)
configure_file(cmake/flopcast-config.cmake share/cmake/flopcast/flopcast-config.cmake COPYONLY)
configure_file(workloads/example/heat.c share/flopcast/examples/heat.c COPYONLY)

install(DIRECTORY ${PROJECT_BINARY_DIR}/include DESTINATION .)
foreach(folder flopcast pkgconfig cmake)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder} DESTINATION share)
endforeach()
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/flopcast)
install(DIRECTORY docs DESTINATION share/doc/flopcast)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The flopcast authors")
set(CPACK_PACKAGE_DESCRIPTION "Predicts how a parallel program runs on CPU nodes, accelerators and their networks, and says why.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
include(CPack)
