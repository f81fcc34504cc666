# The library that check and capture load into other programs. It links nothing of core, and has a C++
# runtime of its own, since a program may bring an older one.
find_path(CUPTI_INCLUDE_DIR cupti_callbacks.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(CUPTI_LIBRARY cupti HINTS ${LOCKSTEP_CUDA_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
if(NOT CUPTI_INCLUDE_DIR OR NOT CUPTI_LIBRARY OR CUDAToolkit_VERSION VERSION_LESS 12.4 OR LOCKSTEP_SANITIZE)
  message(STATUS "Building without check and capture, which need CUPTI, CUDA 12.4 and no sanitizer")
  return()
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

# Its kernels have machine code for each generation, and PTX for the oldest. Maxwell lacks their atomics on doubles.
list(FILTER supported EXCLUDE REGEX "^5.$")
list(GET supported 0 oldest)
list(FILTER supported INCLUDE REGEX "^(${oldest}|.*0)$")
list(JOIN supported ",sm_" targets)
set(targets compute_${oldest},sm_${targets})
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH nvcc_folder)
find_program(BIN2C bin2c HINTS ${nvcc_folder} ${CUDAToolkit_BIN_DIR} REQUIRED)
add_custom_command(OUTPUT kernels.c DEPENDS kernels.cu kernels.hpp
  COMMAND ${CMAKE_CUDA_COMPILER} -fatbin -std=c++20 -arch=compute_${oldest} -code=${targets} -Wno-deprecated-gpu-targets ${LOCKSTEP_CUDA_WARNINGS}
          -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o kernels.fatbin
  COMMAND ${BIN2C} --const --type longlong --name lockstep_kernels kernels.fatbin > kernels.c)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lockstep_watch MODULE ${sources})
compile_by_folder(lockstep_watch)
target_sources(lockstep_watch PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.c)

cmake_path(GET CUPTI_LIBRARY PARENT_PATH cupti_folder)
target_compile_definitions(lockstep_watch PRIVATE "LOCKSTEP_CUPTI_FOLDER=\"${cupti_folder}\"")
target_compile_options(lockstep_watch PRIVATE -O2)
target_include_directories(lockstep_watch PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(lockstep_watch SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(lockstep_watch PRIVATE nlohmann_json::nlohmann_json ${ZSTD_LIBRARY} ${LZ4_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lockstep_watch PRIVATE -static-libstdc++ LINKER:--no-undefined,--gc-sections,-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lockstep_watch PROPERTIES PREFIX "" OUTPUT_NAME watch)
if(SKBUILD)
  set_target_properties(lockstep_watch PROPERTIES INSTALL_RPATH "${cuda_folders}")
endif()

add_dependencies(lockstep_modules lockstep_watch)
install(TARGETS lockstep_watch DESTINATION lib/lockstep)
