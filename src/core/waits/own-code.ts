const OF_A_LIBRARY = new RegExp(
  [
    /^<|\/(site|dist)-packages\/|\/lib\w*\/python\d|\/(python|include)\/warpwatch\//,
    /^\/usr\/(include|local\/cuda)|\/targets\/[^/]+\/include\//,
    // What compilers and model hubs keep in their caches. PyTorch's names its files by a hash.
    /\/(torchinductor_|\.triton\/|transformers_modules\/)|\/c[a-z\d]{51}\.py$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Whether the user wrote this source file, as far as its path tells. */
export const isOwnFile = (file: string): boolean => !OF_A_LIBRARY.test(file.replaceAll('\\', '/'));
