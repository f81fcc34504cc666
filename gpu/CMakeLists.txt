# Where the modules look for CUDA's libraries. In a wheel, NVIDIA's wheels and a conda environment come first.
if(SKBUILD)
  file(STRINGS ${PROJECT_SOURCE_DIR}/python/cuda_folders.txt cuda_folders)
endif()
list(APPEND cuda_folders ${LOCKSTEP_CUDA_LIBRARY_DIR} /usr/local/cuda/lib64)

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/gpu/(backend/compiler|array/dense|watch)/[^/]+$")
list(FILTER kernels EXCLUDE REGEX "/gpu/watch/[^/]+$")
if(NOT LOCKSTEP_WORKER_ONLY)
  add_subdirectory(watch)
endif()

# nvcc spends seconds on the headers of each file, so the kernels too are compiled by folder. CMake
# has no unity builds of CUDA before 3.31.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(groups)
  foreach(kernel IN LISTS kernels)
    cmake_path(GET kernel PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    string(APPEND includes_of_${group} "#include \"${kernel}\"\n")
    list(APPEND groups ${group})
  endforeach()
  list(REMOVE_DUPLICATES groups)
  set(kernels)
  foreach(group IN LISTS groups)
    file(CONFIGURE OUTPUT unity/${group}.cu CONTENT "${includes_of_${group}}" @ONLY)
    list(APPEND kernels ${CMAKE_CURRENT_BINARY_DIR}/unity/${group}.cu)
  endforeach()
endif()

function(add_module name file)
  add_library(${name} MODULE ${ARGN})
  if(NOT LOCKSTEP_SANITIZE) # Clang leaves a sanitizer's runtime to the program.
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "${cuda_folders}")
  add_dependencies(lockstep_modules ${name})
  install(TARGETS ${name} DESTINATION lib/lockstep)
endfunction()

add_library(lockstep_gpu OBJECT ${sources})
target_link_libraries(lockstep_gpu PUBLIC lockstep_stages lockstep_backend CUDA::cudart_static CUDA::cufft)
compile_by_folder(lockstep_gpu)
flags_of(CUDA flags)
set_source_files_properties(backend/device.cpp PROPERTIES COMPILE_DEFINITIONS
  "LOCKSTEP_NVCC=\"${CMAKE_CUDA_COMPILER_VERSION}\";LOCKSTEP_NVCC_FLAGS=\"${flags}\"")

function(add_backend name file architectures)
  # The kernels see only core's headers, so nvcc never meets its libraries or flags.
  add_library(${name}_kernels OBJECT ${kernels})
  target_include_directories(${name}_kernels PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name}_kernels PRIVATE ${LOCKSTEP_CUDA_WARNINGS} --extended-lambda --expt-relaxed-constexpr)
  set_target_properties(${name}_kernels PROPERTIES CUDA_ARCHITECTURES "${architectures}")
  add_module(${name} ${file})
  target_link_libraries(${name} PRIVATE ${name}_kernels lockstep_gpu)
endfunction()

add_backend(lockstep_cuda cuda "${CMAKE_CUDA_ARCHITECTURES}")
if(LOCKSTEP_UNTUNED_KERNELS)
  add_module(lockstep_cuda_jit cuda-jit)
  target_link_libraries(lockstep_cuda_jit PRIVATE lockstep_cuda_kernels lockstep_gpu)
else()
  add_backend(lockstep_cuda_jit cuda-jit ${LOCKSTEP_JIT_TARGETS})
endif()

# cuBLAS and cuSOLVER have a module of their own, which only the stages that use them load.
add_module(lockstep_dense dense array/dense/library.cpp runtime.cpp)
target_link_libraries(lockstep_dense PRIVATE lockstep_backend CUDA::cudart_static CUDA::cublas CUDA::cusolver)

find_library(NVJITLINK_LIBRARY nvJitLink HINTS ${LOCKSTEP_CUDA_LIBRARY_DIR} REQUIRED)
add_module(lockstep_compiler compiler backend/compiler/compile.cpp)
target_link_libraries(lockstep_compiler PRIVATE lockstep_backend CUDA::toolkit ${CUDA_nvrtc_LIBRARY} ${NVJITLINK_LIBRARY})
