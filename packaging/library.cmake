# libholdfast: the functions of include/holdfast as a shared library, and the files that find it.

# The sources are compiled a second time, so the executable's layers need not be position-
# independent, and can be optimised as a whole. The hash tables are left out on purpose: it is the
# executable's main() that seeds them. --no-undefined fails the link if a file is missing here.
add_library(libholdfast SHARED
  lib/base/alloc.c lib/base/arena.c lib/base/buffer.c lib/base/error.c lib/base/quote.c
  lib/base/span.c lib/resources/labels.c lib/resources/quantity.c lib/resources/requests.c lib/resources/selector.c
  lib/resources/selector_parse.c)
target_include_directories(libholdfast PRIVATE $<TARGET_PROPERTY:resources,INCLUDE_DIRECTORIES>)
target_compile_options(libholdfast PRIVATE -ffunction-sections -fno-semantic-interposition)
target_link_options(libholdfast PRIVATE LINKER:--no-undefined LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/libholdfast.map)
set_target_properties(libholdfast PROPERTIES
  OUTPUT_NAME holdfast
  EXPORT_NAME holdfast
  VERSION ${PROJECT_VERSION}
  SOVERSION 0 # raise it when a change breaks programs that are already linked
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/libholdfast.map
  EXPORT_COMPILE_COMMANDS OFF) # or the linter would check these files twice

install(TARGETS libholdfast EXPORT holdfast INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/holdfast TYPE INCLUDE)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(packaging/holdfast-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT holdfast NAMESPACE holdfast:: FILE holdfast-targets.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/holdfast)
install(FILES packaging/holdfast-config.cmake
              ${PROJECT_BINARY_DIR}/packaging/holdfast-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/holdfast)

# Paths start from the .pc file itself, so the installed tree can be moved.
file(RELATIVE_PATH libdir_to_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/holdfast.pc.in packaging/holdfast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/packaging/holdfast.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
