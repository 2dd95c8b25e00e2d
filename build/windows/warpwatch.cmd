@echo off
rem The app's own Node is a windowed program, and sees no terminal. So the user's is taken if it is new enough.
setlocal
set "CLI=%~dp0..\resources\app.asar.unpacked\out\node\cli.js"
node -e "process.exit(process.versions.node.localeCompare('20.19','en',{numeric:true})<0?1:0)" >nul 2>nul || goto own
node "%CLI%" %*
exit /b
:own
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\warpwatch-app.exe" "%CLI%" %*
