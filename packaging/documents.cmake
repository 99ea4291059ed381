# The licence, the examples, and what the executable says of itself: its man page and completions.

install(FILES LICENSE TYPE DOC)
install(DIRECTORY examples/pod-request DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples
        PATTERN build EXCLUDE)
install(PROGRAMS packaging/kubectl_complete-holdfast TYPE BIN)
install(PROGRAMS examples/may-disrupt DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man page or completions: making them runs the executable")
  return()
endif()

set(made ${PROJECT_BINARY_DIR}/packaging)
add_custom_command(
  OUTPUT ${made}/holdfast.1 ${made}/holdfast ${made}/_holdfast
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/man-page ${CMAKE_CROSSCOMPILING_EMULATOR}
          $<TARGET_FILE:holdfast> > ${made}/holdfast.1
  COMMAND holdfast completion bash > ${made}/holdfast
  COMMAND holdfast completion zsh > ${made}/_holdfast
  DEPENDS holdfast packaging/man-page packaging/man-page.h2m
  VERBATIM)
add_custom_target(documents ALL DEPENDS ${made}/holdfast.1)

# man and bash-completion look a command up by its name.
file(CREATE_LINK holdfast.1 ${made}/kubectl-holdfast.1 SYMBOLIC)
file(CREATE_LINK holdfast ${made}/kubectl-holdfast SYMBOLIC)

install(FILES ${made}/holdfast.1 ${made}/kubectl-holdfast.1
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${made}/holdfast ${made}/kubectl-holdfast
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${made}/_holdfast DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
