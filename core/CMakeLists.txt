find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX GLOBAL)
find_package(Threads REQUIRED GLOBAL)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Each layer is a library of one folder, which links the layers that it may include.
# scripts/layers.py checks the includes themselves.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/${name}/*.cpp)
  add_library(lockstep_${name} STATIC ${sources})
  list(TRANSFORM ARGN PREPEND lockstep_)
  target_link_libraries(lockstep_${name} PUBLIC ${ARGN} PRIVATE nlohmann_json::nlohmann_json)
  compile_by_folder(lockstep_${name})
endfunction()

add_layer(base)
target_include_directories(lockstep_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_base PUBLIC fmt::fmt OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
flags_of(CXX flags)
set_property(SOURCE base/system.cpp PROPERTY COMPILE_DEFINITIONS
  "LOCKSTEP_VERSION=\"${PROJECT_VERSION}\"" "LOCKSTEP_FLAGS=\"${flags}\""
  "LOCKSTEP_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")

add_layer(array base)
target_include_directories(lockstep_array SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_layer(stage array)
add_layer(stages stage)

add_layer(backend stage)
set_property(SOURCE backend/driver/own_code.cpp PROPERTY COMPILE_DEFINITIONS
  LOCKSTEP_CUDA_VERSION=${LOCKSTEP_CUDA_VERSION} "LOCKSTEP_NATIVE_TARGETS=\"${LOCKSTEP_NATIVE_TARGETS}\""
  "LOCKSTEP_JIT_TARGETS=\"${LOCKSTEP_JIT_TARGETS}\"")

if(LOCKSTEP_WORKER_ONLY)
  return()
endif()

add_subdirectory(io)

add_layer(pipeline stages backend io)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(lockstep_pipeline SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})

add_layer(execute pipeline)
add_layer(verify execute)
find_library(ZSTD_LIBRARY zstd REQUIRED)
target_link_libraries(lockstep_verify PRIVATE ${ZSTD_LIBRARY})
add_layer(report verify)
add_layer(api report)
