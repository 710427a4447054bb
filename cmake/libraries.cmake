# The `libraries` target: the headers of other projects that the core uses.
#
# They are linked into one folder, because the folder they are installed in also holds headers of the host that must
# not reach the WebAssembly build.
set(library_headers ${CMAKE_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${library_headers})

# Finds `header`, stores its include folder in `variable`, and links the first part of its path.
function(link_headers variable header)
  find_path(${variable} ${header} HINTS ${ARGN} REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  string(REGEX REPLACE "/.*" "" entry ${header})
  file(CREATE_LINK ${${variable}}/${entry} ${library_headers}/${entry} SYMBOLIC)
endfunction()

link_headers(CLI11_INCLUDE_DIR CLI/CLI.hpp)
link_headers(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
link_headers(HIGHWAY_INCLUDE_DIR hwy/highway.h)
link_headers(JSON_INCLUDE_DIR nlohmann/json.hpp)
link_headers(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp ${PROJECT_SOURCE_DIR}/node_modules/protozero/include)
link_headers(XXHASH_INCLUDE_DIR xxhash.h)

add_library(libraries INTERFACE)
target_include_directories(libraries SYSTEM INTERFACE ${library_headers})
target_compile_definitions(libraries INTERFACE HWY_HEADER_ONLY XXH_INLINE_ALL)
