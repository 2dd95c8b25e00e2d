@echo off
rem The command, run by the app's own Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\warpwatch-app.exe" "%~dp0..\resources\app.asar.unpacked\out\node\cli.js" %*
