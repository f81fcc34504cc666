find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

add_library(lockstep_test_stages STATIC support/arrays.cpp support/reordered.cpp support/reordered_stages.cpp
  support/reordered_primitives.cpp)
target_link_libraries(lockstep_test_stages PUBLIC lockstep_cpu lockstep_api)
compile_by_folder(lockstep_test_stages)

add_executable(lockstep-test-worker support/worker_main.cpp)
target_link_libraries(lockstep-test-worker PRIVATE lockstep_test_stages)

add_executable(lockstep-bench bench/bench.cpp bench/copy_rate.cpp bench/ct.cpp bench/processing.cpp
  bench/shapes.cpp)
compile_by_folder(lockstep-bench)
target_link_libraries(lockstep-bench PRIVATE lockstep_test_stages lockstep_api)
if(LOCKSTEP_HAVE_CUDA)
  target_sources(lockstep-bench PRIVATE ${PROJECT_SOURCE_DIR}/gpu/runtime.cpp)
  target_compile_definitions(lockstep-bench PRIVATE LOCKSTEP_HAVE_CUDA)
  target_link_libraries(lockstep-bench PRIVATE CUDA::cudart_static)
  add_dependencies(lockstep-bench lockstep_modules)
endif()

add_executable(lockstep-bench-read bench/read.cpp)
target_link_libraries(lockstep-bench-read PRIVATE lockstep_api)

function(add_plugin name source)
  add_library(lockstep_${name}_plugin MODULE ${source})
  target_include_directories(lockstep_${name}_plugin PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(lockstep_${name}_plugin PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tests)
endfunction()
add_plugin(faulty support/faulty_plugin.cpp)
add_plugin(solvers calibration/solvers.cpp)
add_plugin(practice calibration/practice_plugin.cpp)
target_link_libraries(lockstep_practice_plugin PRIVATE OpenMP::OpenMP_CXX)

# A driver, and a module that needs a library which the loader does not find.
function(add_stand_in target file folder source)
  add_library(${target} SHARED ${source})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file} SKIP_BUILD_RPATH ON
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tests/${folder})
endfunction()
add_stand_in(lockstep_fake_driver libcuda.so.1 driver support/fake_driver.c)
add_stand_in(lockstep_fake_fft libcufft.so.99 hidden support/fake_driver.c)
add_stand_in(lockstep_needy_module needy.so . support/fake_driver.c)
target_link_libraries(lockstep_needy_module PRIVATE -Wl,--no-as-needed lockstep_fake_fft)

if(TARGET lockstep_watch)
  # One library is both the emulator's driver and its CUPTI.
  add_stand_in(lockstep_emulator libcuda.so.1 emulator emulator/driver.cpp)
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tests/emulator)
  add_custom_command(TARGET lockstep_emulator POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${folder}/libcupti.so.13)
  target_include_directories(lockstep_emulator PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(lockstep_emulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
  target_compile_options(lockstep_emulator PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)
  add_executable(lockstep-emulated emulator/program.cpp)
  target_link_libraries(lockstep-emulated PRIVATE lockstep_emulator)
  target_compile_options(lockstep-emulated PRIVATE -O0 -g)
  set_target_properties(lockstep-emulated PROPERTIES ENABLE_EXPORTS ON SKIP_BUILD_RPATH ON)

  add_executable(gallery-program gpu/gallery_program.cu)
  target_include_directories(gallery-program PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(gallery-program PRIVATE -g -lineinfo ${LOCKSTEP_CUDA_WARNINGS})
  target_link_libraries(gallery-program PRIVATE ${CMAKE_DL_LIBS})
  list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+)$" "\\1-real" OUTPUT_VARIABLE native)
  set_property(TARGET gallery-program PROPERTY CUDA_ARCHITECTURES ${native} ${LOCKSTEP_JIT_TARGETS})
  add_executable(lockstep-bench-launches bench/launches.cu)
  target_compile_options(lockstep-bench-launches PRIVATE ${LOCKSTEP_CUDA_WARNINGS})
endif()

add_executable(lockstep-tapped support/tapped.c support/tapped_part.cpp)
target_include_directories(lockstep-tapped PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(lockstep-tapped PRIVATE -Wconversion -Wsign-conversion)
set_target_properties(lockstep-tapped PROPERTIES CXX_STANDARD 11)

add_executable(lockstep-calibrate calibration/calibrate.cpp calibration/cases.cpp calibration/practice.cpp)
target_link_libraries(lockstep-calibrate PRIVATE lockstep_test_stages lockstep_api)
compile_by_folder(lockstep-calibrate)
add_dependencies(lockstep-calibrate lockstep_modules lockstep_solvers_plugin lockstep_practice_plugin)
add_test(NAME Calibration.OnTheCpu COMMAND lockstep-calibrate reordered 100 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(LOCKSTEP_HAVE_CUDA AND LOCKSTEP_WERROR)
  add_library(lockstep_test_warnings OBJECT gpu/kernels.cu gpu/unchecked_launch.cu gpu/with_host_code.cu calibration/orders.cu)
  target_compile_options(lockstep_test_warnings PRIVATE ${LOCKSTEP_CUDA_WARNINGS})
endif()

add_library(lockstep_fuzz_target OBJECT fuzz/files.cpp)
target_link_libraries(lockstep_fuzz_target PUBLIC lockstep_api)
if(LOCKSTEP_FUZZ)
  add_executable(lockstep-fuzz)
  target_link_libraries(lockstep-fuzz PRIVATE lockstep_fuzz_target -fsanitize=fuzzer)
endif()

# Test bodies gain nothing from optimisation, and compile much faster without it.
add_compile_options(-O0)

add_library(lockstep_test_harness STATIC support/harness.cpp support/program.cpp)
target_link_libraries(lockstep_test_harness PUBLIC lockstep_test_stages lockstep_cpu lockstep_api GTest::gmock
  nlohmann_json::nlohmann_json)
target_compile_definitions(lockstep_test_harness PRIVATE LOCKSTEP_SANITIZED=$<BOOL:${LOCKSTEP_SANITIZE}>)
compile_by_folder(lockstep_test_harness)

function(add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "APART" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE lockstep_test_harness ${arg_LIBRARIES})
  compile_by_folder(${name})
  add_dependencies(${name} lockstep lockstep-test-worker lockstep-tapped lockstep_faulty_plugin
                   lockstep_fake_driver lockstep_needy_module)
  gtest_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES TEST_FILTER "*-${arg_APART}" PROPERTIES TIMEOUT 600)
endfunction()

add_tests(lockstep-stage-tests FOLDERS stages stages/* gpu APART EachStage.* LIBRARIES GTest::gtest_main)
# Most of these take less time than starting a process does.
foreach(backend cpu cpu64 cuda)
  add_test(NAME EachStage.${backend} COMMAND lockstep-stage-tests --gtest_brief=1 --gtest_filter=EachStage.*/${backend}_*
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
set_tests_properties(EachStage.cuda PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests[^F]*$")
add_tests(lockstep-tests FOLDERS core io app LIBRARIES GTest::gtest_main)
add_tests(lockstep-reference-tests FOLDERS oracles LIBRARIES lockstep_opencv GTest::gtest_main)
file(GLOB cpu_operator_tests CONFIGURE_DEPENDS operators/cpu_*.cpp)
target_sources(lockstep-reference-tests PRIVATE ${cpu_operator_tests})
compile_by_folder(lockstep-reference-tests)
if(NOT LOCKSTEP_SANITIZE) # It has an allocator of its own, as the sanitizers do.
  add_tests(lockstep-memory-tests FOLDERS memory LIBRARIES GTest::gtest_main)
  target_link_options(lockstep-memory-tests PRIVATE LINKER:--wrap=mmap,--wrap=munmap)
endif()
if(TARGET lockstep_watch)
  add_dependencies(lockstep-tests lockstep-emulated)
  add_dependencies(lockstep-stage-tests gallery-program)
endif()
if(TARGET lockstep-mpi)
  add_dependencies(lockstep-tests lockstep-mpi)
endif()
if(LOCKSTEP_GUI)
  find_package(Qt6 REQUIRED COMPONENTS Test)
  add_tests(lockstep-ui-tests FOLDERS ui LIBRARIES lockstep_ui Qt6::Test)
  add_dependencies(lockstep-ui-tests lockstep-gui)
  add_executable(lockstep-bench-window bench/window.cpp)
  target_link_libraries(lockstep-bench-window PRIVATE lockstep_ui)
endif()

if(LOCKSTEP_HAVE_CUDA)
  file(GLOB gpu_operator_tests CONFIGURE_DEPENDS operators/gpu_*.cpp)
  add_executable(lockstep-gpu-tests ${gpu_operator_tests})
  target_link_libraries(lockstep-gpu-tests PRIVATE lockstep_cuda_kernels lockstep_gpu lockstep_test_harness GTest::gtest_main)
  add_dependencies(lockstep-gpu-tests lockstep_cuda)
  gtest_discover_tests(lockstep-gpu-tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endif()
