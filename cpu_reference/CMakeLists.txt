find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# Debian's packages of single OpenCV modules have no CMake config.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(lockstep_opencv INTERFACE)
target_include_directories(lockstep_opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
target_link_libraries(lockstep_opencv INTERFACE ${OPENCV_IMGPROC} ${OPENCV_CORE})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(lockstep_cpu STATIC ${sources})
target_link_libraries(lockstep_cpu PUBLIC lockstep_stages lockstep_backend PRIVATE Eigen3::Eigen lockstep_opencv)
# Complex products skip the recovery of infinities, which would cost a test and a call in every one.
target_compile_options(lockstep_cpu PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
# Without errno, square roots vectorise.
target_compile_options(lockstep_cpu PRIVATE -fno-math-errno)
# Eigen's bits must repeat. Its threads and its vector code would each choose the order of a sum, so
# the backend shares out the work, and the compiler vectorises what keeps its order.
target_compile_definitions(lockstep_cpu PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_DONT_VECTORIZE)
compile_by_folder(lockstep_cpu)
