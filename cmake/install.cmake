# `cmake --install`: the command, and the core as `Graphlathe::core` for `find_package(Graphlathe)`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/graphlathe)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Graphlathe)

install(TARGETS graphlathe)
if(LINUX)
  # A compiler from conda adds its own folder to the search path of every program. The command needs nothing there.
  install(CODE "file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/graphlathe\")")
endif()

set_target_properties(core PROPERTIES OUTPUT_NAME graphlathe)
target_compile_features(core INTERFACE cxx_std_23)
target_link_libraries(core INTERFACE Threads::Threads)
install(TARGETS core EXPORT GraphlatheTargets INCLUDES DESTINATION ${header_folder})
install(DIRECTORY core/ DESTINATION ${header_folder} MESSAGE_NEVER FILES_MATCHING PATTERN "*.h" PATTERN "*-inl.h" EXCLUDE)
# The headers of `api` take and give JSON values, whose version must be the one that the core was built with.
install(DIRECTORY ${JSON_INCLUDE_DIR}/nlohmann DESTINATION ${header_folder} MESSAGE_NEVER)

set(version_file ${CMAKE_BINARY_DIR}/GraphlatheConfigVersion.cmake)
write_basic_package_version_file(${version_file} VERSION ${version} COMPATIBILITY SameMinorVersion)
install(EXPORT GraphlatheTargets NAMESPACE Graphlathe:: DESTINATION ${package_folder})
install(FILES cmake/GraphlatheConfig.cmake ${version_file} DESTINATION ${package_folder})

install(FILES ${license_file} CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/graphlathe)
