cmake_minimum_required(VERSION 3.22)
project(pod_request LANGUAGES C)

find_package(holdfast 0.1 REQUIRED)
add_executable(pod_request pod_request.c)
target_link_libraries(pod_request PRIVATE holdfast::holdfast)
