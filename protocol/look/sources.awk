# Lists the lines that a stack or a listing names, as "line file", the user's own first. The first
# of those come with the two lines on each side.
function note(file, line, is_own,   near) {
  if (file !~ /^\// || seen[file, line]++) return
  if (is_own && count < 40) for (near = line - 2; near <= line + 2; near++) if (near != line) print near, file
  if (is_own) { if (count++ < 600) print line, file } else later[++waiting] = line " " file
}
/^\/.*:$/ { listed = substr($0, 1, length($0) - 1) }
/^[0-9]+\t/ { note(listed, $1, 1) }
/^ .* \(\/.*:[0-9]+\)$/ && match($0, /:[0-9]+\)$/) {
  from = index($0, " (/") + 2
  note(substr($0, from, RSTART - from), substr($0, RSTART + 1, RLENGTH - 2), $1 != "lib")
}
/^#/ && match($0, / at \/[^:]*:[0-9]+/) {
  split(substr($0, RSTART + 4, RLENGTH - 4), parts, ":")
  note(parts[1], parts[2], 1)
}
END { for (i = 1; i <= waiting && count++ < 600; i++) print later[i] }
