# A toolchain file, for a folder from hack/sysroot. Give it CMAKE_SYSROOT, and x86_64 or aarch64 as
# CMAKE_SYSTEM_PROCESSOR. The compiler runs natively, and only what it has built runs under qemu.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)
set(triplet ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L ${CMAKE_SYSROOT})

# Debian's cross compiler would look at its own copy of glibc first, which has another version.
set(usr ${CMAKE_SYSROOT}/usr)
set(CMAKE_C_FLAGS_INIT
    "-isystem ${usr}/include/${triplet} -isystem ${usr}/include -B ${usr}/lib/${triplet}")

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/${triplet}/pkgconfig)
