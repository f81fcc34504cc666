# With 3.25 here, Debian 12's FindCUDAToolkit fails on toolkits that have no nvToolsExt.
cmake_minimum_required(VERSION 3.24)
project(Lockstep VERSION 0.1.0 LANGUAGES C CXX)

option(LOCKSTEP_CUDA "Build the CUDA backend, if a toolkit is found" ON)
option(LOCKSTEP_GUI "Build the desktop program" ON)
option(LOCKSTEP_TESTS "Build the tests and the benchmark" OFF)
option(LOCKSTEP_RELEASE "Compile kernels for every architecture that the toolkit supports" OFF)
option(LOCKSTEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LOCKSTEP_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/settings.cmake)
include(cmake/cuda.cmake)

add_custom_target(lockstep_modules) # All that a worker loads.
add_subdirectory(core)
add_subdirectory(cpu_reference)
if(LOCKSTEP_HAVE_CUDA)
  add_subdirectory(gpu)
endif()
if(LOCKSTEP_GUI)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
add_subdirectory(data/examples)
if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY data/pipelines data/examples DESTINATION share/lockstep PATTERN CMakeLists.txt EXCLUDE)
install(FILES README.md DESTINATION share/doc/lockstep)
install(DIRECTORY docs DESTINATION share/doc/lockstep)
