find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/core/io/")
file(GLOB numerical CONFIGURE_DEPENDS
  parallel.cpp array/*.cpp beams/axis_*.cpp beams/beam_decay.cpp beams/repairs.cpp beams/ring_estimate.cpp
  deconvolution/clean_psf.cpp images/remove_background.cpp compare/envelope.cpp compare/judge.cpp compare/snapshot.cpp */sample.cpp
  stage/checks.cpp stage/host_inspection.cpp view/*.cpp)
list(REMOVE_ITEM sources ${numerical})

add_library(lockstep_numerical OBJECT ${numerical})
target_include_directories(lockstep_numerical PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(lockstep_numerical SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(lockstep_numerical PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
compile_by_folder(lockstep_numerical "numbers|.*")

add_library(lockstep_core STATIC ${sources})
target_include_directories(lockstep_core SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_compile_options(lockstep_core PRIVATE ${LOCKSTEP_QUICK_TO_COMPILE})
target_link_libraries(lockstep_core
  PUBLIC lockstep_numerical Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)
compile_by_folder(lockstep_core "images|filters|deconvolution|linalg|mri|primitives|tomography|beams|selftest|stage"
  "compare|baseline|diff|report|diagnose|reproduce" "pipeline|user|doctor" "worker|core|explore|stream")
flags_of(CXX flags)
set_property(SOURCE system.cpp PROPERTY COMPILE_DEFINITIONS
  "LOCKSTEP_VERSION=\"${PROJECT_VERSION}\"" "LOCKSTEP_FLAGS=\"${flags}\""
  "LOCKSTEP_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
set_property(SOURCE doctor/own_code.cpp PROPERTY COMPILE_DEFINITIONS
  LOCKSTEP_CUDA_VERSION=${LOCKSTEP_CUDA_VERSION} "LOCKSTEP_NATIVE_TARGETS=\"${LOCKSTEP_NATIVE_TARGETS}\""
  "LOCKSTEP_JIT_TARGETS=\"${LOCKSTEP_JIT_TARGETS}\"")

if(NOT LOCKSTEP_WORKER_ONLY)
  add_subdirectory(io)
endif()
