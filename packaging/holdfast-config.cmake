# Read by find_package(holdfast). Defines the target holdfast::holdfast.
include("${CMAKE_CURRENT_LIST_DIR}/holdfast-targets.cmake")
