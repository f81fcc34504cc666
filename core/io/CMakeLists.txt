find_package(HDF5 1.10.7 REQUIRED COMPONENTS C GLOBAL)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)

add_layer(io array)
target_include_directories(lockstep_io SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(lockstep_io PUBLIC HDF5::HDF5
  PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB pugixml::pugixml)
# Their CMake files are absent from Debian, or ask for programs that are not installed with them.
foreach(name blosc lz4 zstd lzf matio nifti2 zip dcmdata dcmjpeg dcmjpls oflog ofstd)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(lockstep_io PRIVATE ${${name}_LIBRARY})
endforeach()
