; This folder is on every user's PATH already, so the PATH itself is left alone.
!define COMMAND "$LOCALAPPDATA\Microsoft\WindowsApps\warpwatch.cmd"

!macro customInstall
  ; cmd.exe reads the file in another code page than it is written in, which garbles an accented
  ; user name. So the user's own folder is spelt as a variable, and any other by its short name.
  StrLen $1 "$LOCALAPPDATA"
  StrCpy $2 "$INSTDIR" $1
  ${If} $2 == "$LOCALAPPDATA"
    StrCpy $2 "$INSTDIR" "" $1
    StrCpy $2 "%LOCALAPPDATA%$2"
  ${Else}
    GetFullPathName /SHORT $2 "$INSTDIR"
  ${EndIf}
  FileOpen $0 "${COMMAND}" w
  FileWrite $0 '@"$2\bin\warpwatch.cmd" %*$\r$\n'
  FileClose $0
!macroend

!macro customUnInstall
  Delete "${COMMAND}"
!macroend
