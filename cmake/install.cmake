# What is installed besides the programs, and the Debian package. The programs find everything from their own folder, so the
# tree can be moved, and its layout is fixed.

list(TRANSFORM header_folders APPEND /flopcast/*.h OUTPUT_VARIABLE patterns)
file(GLOB headers CONFIGURE_DEPENDS ${patterns})
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/flopcast)
foreach(header IN LISTS headers) # links, so that a checkout's build can be used as if installed
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK ${header} ${PROJECT_BINARY_DIR}/include/flopcast/${name} SYMBOLIC)
endforeach()
configure_file(cmake/flopcast.pc.in share/pkgconfig/flopcast.pc @ONLY)
configure_file(cmake/libflopcast.pc.in share/pkgconfig/libflopcast.pc @ONLY)
configure_file(docs/examples/study.c share/flopcast/examples/study.c COPYONLY)
configure_file(cmake/flopcast-config.cmake share/cmake/flopcast/flopcast-config.cmake COPYONLY)
configure_file(workloads/example/heat.c share/flopcast/examples/heat.c COPYONLY)

install(FILES ${headers} DESTINATION include/flopcast)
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
