find_package(HDF5 1.10 REQUIRED COMPONENTS C GLOBAL)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lockstep_io STATIC ${sources})
target_link_libraries(lockstep_io PUBLIC lockstep_core HDF5::HDF5 PRIVATE PNG::PNG TIFF::TIFF)
compile_by_folder(lockstep_io)
