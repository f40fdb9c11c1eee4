# For the tests: flopcast-native, flopcast-gpu and the example plug-in with their CUDA code, on a mock of CUDA.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Under cuBLAS's name, so that the back end's dlopen finds it already loaded.
add_library(mock-cuda SHARED runtime.cpp cublas.cpp)
target_include_directories(mock-cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(mock-cuda PRIVATE PkgConfig::OpenBLAS)
set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cublas SOVERSION ${CUDAToolkit_VERSION_MAJOR})

# Sets `result` to copies of the files that follow, in plain C++.
function(translate result)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE name)
    string(REGEX REPLACE "[.]cu$" ".cpp" copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
    cmake_path(GET copy PARENT_PATH folder)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${copy} DEPENDS ${source} to_host.sed VERBATIM
      COMMAND sed -E -f ${CMAKE_CURRENT_SOURCE_DIR}/to_host.sed ${source} > ${copy})
    list(APPEND copies ${copy})
  endforeach()
  set(${result} ${copies} PARENT_SCOPE)
endfunction()

get_target_property(sources fc_gpu_bodies SOURCES)
translate(bodies ${sources} ${PROJECT_SOURCE_DIR}/kernels/cuda_launch.h)
translate(example ${PROJECT_SOURCE_DIR}/workloads/example/heat.cu)
add_library(mock-bodies OBJECT ${bodies})
add_library(mock-heat MODULE ${PROJECT_SOURCE_DIR}/workloads/example/heat.c ${example})
set_target_properties(mock-heat PROPERTIES PREFIX "")
foreach(target mock-bodies mock-heat)
  target_include_directories(${target} BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-w;-include;${CMAKE_CURRENT_SOURCE_DIR}/device.h>")
  target_link_libraries(${target} PRIVATE mock-cuda m)
endforeach()

# The objects and the archive are named alone, since their targets would bring in CUDA itself.
add_executable(mock-native ${PROJECT_SOURCE_DIR}/sim/cli/native_main.c ${PROJECT_SOURCE_DIR}/sim/cli/probe.c
  $<TARGET_OBJECTS:fc_native>)
add_executable(mock-gpu ../gpu/cuda_device.c)
foreach(target mock-native mock-gpu)
  target_link_libraries(${target} PRIVATE $<TARGET_FILE:fc_cuda_backend> mock-bodies mock-cuda fc_native_rank fc_cpu_libraries)
  add_dependencies(${target} fc_cuda_backend)
endforeach()
target_link_libraries(mock-native PRIVATE fc_cli MPI::MPI_C PkgConfig::Hwloc)
target_link_options(mock-native PRIVATE "LINKER:--export-dynamic-symbol=fc_*")
target_link_libraries(mock-gpu PRIVATE fc_gpu)
