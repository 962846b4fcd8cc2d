# What the end-to-end tests need to run the Windows and arm64 builds, and to delay a system call of kubectl.
debian_packages += wine wine64 binutils-mingw-w64-x86-64 qemu-user strace
