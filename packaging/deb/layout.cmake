# Run by CPack on the staged files, to put them as Debian wants them.

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)

file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${share}/doc/holdfast)

# A cross-compiled build with no emulator has no man page or completions.
if(EXISTS ${share}/man)
  execute_process(COMMAND gzip -9n ${share}/man/man1/holdfast.1 COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${share}/man/man1/kubectl-holdfast.1)
  file(CREATE_LINK holdfast.1.gz ${share}/man/man1/kubectl-holdfast.1.gz SYMBOLIC)

  # Debian's zsh reads site-functions only under /usr/local.
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

# The builder's umask must not reach /usr.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
