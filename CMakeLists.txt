cmake_minimum_required(VERSION 3.21)
project(flopcast VERSION 0.1.0 LANGUAGES C CXX)

option(FLOPCAST_STRICT "Treat warnings as errors" OFF)
option(FLOPCAST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FLOPCAST_TESTS "Build the tests, which need Criterion" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Without fused multiply-adds, a simulation gives the same digits on every processor.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef
  -Wno-unused-parameter -Wno-missing-field-initializers
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wold-style-definition;-Wvla>"
  $<$<BOOL:${FLOPCAST_STRICT}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(FLOPCAST_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/sim)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLib REQUIRED IMPORTED_TARGET glib-2.0>=2.70)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(LibConfig REQUIRED IMPORTED_TARGET libconfig)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(Hwloc REQUIRED IMPORTED_TARGET hwloc>=2)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(Boost REQUIRED COMPONENTS context)
find_package(MPI REQUIRED COMPONENTS C)

# Copies files to where the programs look for shipped ones: beside bin/, in share/flopcast/<folder>.
function(flopcast_ship folder pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/share/flopcast/${folder})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${PROJECT_BINARY_DIR}/share/flopcast/${folder}/${name} COPYONLY)
  endforeach()
endfunction()
flopcast_ship(platforms "platforms/*.cfg")
flopcast_ship(jobs "workloads/*/*.cfg")

add_subdirectory(sim)
add_subdirectory(kernels)
add_subdirectory(workloads)
add_subdirectory(validate)
if(FLOPCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
