# The kernels see only core's headers, so nvcc never meets its libraries or flags.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
add_library(lockstep_kernels OBJECT ${kernels})
target_include_directories(lockstep_kernels PRIVATE ${PROJECT_SOURCE_DIR})
if(LOCKSTEP_WERROR)
  target_compile_options(lockstep_kernels PRIVATE --Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(lockstep_cuda MODULE ${sources})
target_link_libraries(lockstep_cuda PRIVATE lockstep_kernels lockstep_core CUDA::cudart_static CUDA::cufft)
target_link_options(lockstep_cuda PRIVATE LINKER:--no-undefined)
set_target_properties(lockstep_cuda PROPERTIES
  PREFIX "" OUTPUT_NAME cuda INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR};/usr/local/cuda/lib64")
list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
set_source_files_properties(device.cpp PROPERTIES
  COMPILE_DEFINITIONS "LOCKSTEP_CUDA_ARCHITECTURES=\"${architectures}\"")
install(TARGETS lockstep_cuda DESTINATION lib/lockstep)
