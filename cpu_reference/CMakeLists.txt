find_package(Eigen3 3.4 REQUIRED NO_MODULE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(lockstep_cpu STATIC ${sources})
target_link_libraries(lockstep_cpu PUBLIC lockstep_stages lockstep_backend PRIVATE Eigen3::Eigen)
# Complex products skip the recovery of infinities, which Eigen's FFT would pay for in every butterfly.
target_compile_options(lockstep_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
# Without errno, square roots vectorise.
target_compile_options(lockstep_cpu PRIVATE -fno-math-errno)
compile_by_folder(lockstep_cpu)
