; This folder is on every user's PATH already, so the PATH itself is left alone.
!define COMMAND "$LOCALAPPDATA\Microsoft\WindowsApps\warpwatch.cmd"

!macro customInstall
  FileOpen $0 "${COMMAND}" w
  FileWrite $0 '@"$INSTDIR\bin\warpwatch.cmd" %*$\r$\n'
  FileClose $0
!macroend

!macro customUnInstall
  Delete "${COMMAND}"
!macroend
