appId: org.warpwatch.app
executableName: warpwatch-app # `warpwatch` is the command
artifactName: ${name}-${version}-${os}-${arch}.${ext}
directories:
  buildResources: build
npmRebuild: false # the addon uses Node-API, so one build serves Node and Electron
electronLanguages: [en-US]

# Every library is inside the bundles.
files:
  - out/{main,preload,renderer,node,native,page}/**
  - sdk/**
  - build/icon.png
  - '!node_modules/**'
  - '!**/{__pycache__,*.egg-info}/**'
# Compilers, pip, the CUDA driver and the command's Node cannot look inside an archive.
asarUnpack:
  - out/{node,native,page}/**
  - sdk/**
extraResources: [examples, docs, README.md]

electronFuses:
  runAsNode: true # the one that stays open: it is how the command runs with no Node installed
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableCookieEncryption: true
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false

linux:
  target: AppImage # scripts/lib/packages.js makes the tar.gz and the .deb
  category: Development
  icon: build/icon.png
  extraFiles:
    - { from: bin/warpwatch, to: bin/warpwatch }

win:
  target: nsis
  icon: build/icon.ico
  extraFiles:
    - { from: build/windows/warpwatch.cmd, to: bin/warpwatch.cmd }
nsis:
  perMachine: false
  include: build/windows/installer.nsh
