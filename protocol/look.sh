# Looks at where a job's processes are, and leaves what it saw in <stem>.why, which src/core/why
# reads. Both SDKs and the wrapper carry a copy, and run it once they have renamed <stem>.ask to
# <stem>.asked. Unless that file says `thorough`, it does nothing that a process could notice.
#
#   $1  the stem: the log's path without .jsonl
#   $2  the processes to look at, with their descendants
#   $3  lines to put first, from a writer that knows more
#
# `npm run generate` puts the files that are named below in their places.
stem=$1
exec </dev/null >/dev/null 2>&1
unset LD_PRELOAD CUDA_INJECTION64_PATH PYTHONHOME PYTHONPATH DEBUGINFOD_URLS QUOTING_STYLE
unset WARPWATCH_EXEC_PRELOAD # or exec would take our tools for the job's, started out of its sight
for home in "$VIRTUAL_ENV" "$CONDA_PREFIX" "$CUDA_HOME" "$CUDA_PATH" /usr/local/cuda; do
  [ "$home" ] && PATH=$PATH:$home/bin
done
PATH=$PATH:/usr/bin:/bin # a job's own may hold only its environment's programs
export PATH LC_ALL=C SHELL=/bin/sh
# The asker waits for .asked to go.
trap 'rm -rf "$stem.why.$$" "$stem.asked" "$work"' EXIT
trap exit HUP INT TERM
work=$(mktemp -d) || exit
printf '%s\n' "$3" >"$work/known"
read -r request <"$stem.asked"

family() {
  cat /proc/[0-9]*/stat | awk -v roots="$1" -v own=$$ '
    { pid = $1; sub(/.*\) /, ""); if ($1 != "Z") children[$2] = children[$2] " " pid }
    END {
      count = split(roots, found)
      for (i = 1; i <= count && shown < 256; i++) {
        if (found[i] == own || seen[found[i]]++) continue
        print found[i]; shown++
        for (n = split(children[found[i]], more); n > 0; n--) found[++count] = more[n]
      }
    }'
}

# Each program here runs once for all the processes, where it can: forks are most of a look's time.
raw_facts() {
  links=
  for pid in $pids; do links="$links /proc/$pid/exe /proc/$pid/fd/"; done
  # The last argument makes ls head each folder's list with its name.
  files=$(ls -ln $links /dev/null | awk -v to="$work/pythons" '
    /^\/proc\/.*:$/ { folder = substr($0, 1, length($0) - 1) }
    { for (arrow = 2; arrow <= NF && $arrow != "->";) arrow++; name = $(arrow - 1) }
    name ~ /^\/proc\/[0-9]+\/exe$/ && /\/python[^\/]*$/ { split(name, parts, "/"); print "python", parts[3] >to }
    name ~ /^[0-9]+$/ && /warpwatch-places-/ { print folder name }')
  [ "$files" ] && stat -L -c '%Y %n' $files
  echo "now ${taken#* }"
  cat "$work/pythons"
  for pid in $pids; do
    grep -HiE '^cuda-EvtHandlr$|nccl|\) R [^)]*$' "/proc/$pid"/task/*/comm "/proc/$pid"/task/*/stat
    printf 'environment '
    tr '\0\n' '\1 ' <"/proc/$pid/environ"
    printf '\narguments %s ' "$pid"
    tr '\0\n' '\1 ' <"/proc/$pid/cmdline"
    echo
  done
}

# A look from outside has the asker's PATH. That of another user's job must not pick our programs.
spy_for() {
  command -v py-spy && return
  [ -O "/proc/$1" ] || return
  (PATH=$(tr '\0' '\n' <"/proc/$1/environ" | sed -n 's/^PATH=//p') && command -v py-spy) | grep '^/'
}

# It often fails on a stack that changes as it reads.
spy_on() {
  for _ in 1 2 3; do
    timeout 3 "$2" dump --nonblocking --full-filenames --pid "$1" >"$work/$1.spy" || continue
    echo '@@ py-spy' && head -c 200000 "$work/$1.spy"
    return
  done
  echo '@@ gap py-spy-failed'
}

prepare_debugger() {
@INCLUDE look/debugger.sh@
}

cat >"$work/processes" <<'END'
@INCLUDE look/processes.awk@
END
taken=$(date -u '+%Y-%m-%dT%H:%M:%SZ %s')
pids=$(family "$2")
raw_facts | awk -v work="$work" -f "$work/processes" >"$work/found"

spies=0
while read -r pid needs_spy cuda; do
  [ "$needs_spy" = 1 ] || continue
  if spy=$(spy_for "$pid"); then spy_on "$pid" "$spy" & else echo '@@ gap no-stacks'; fi >>"$work/$pid.seen"
  [ $(((spies += 1) % 8)) = 0 ] && wait
done <"$work/found"
wait

# `expected` counts the processes that may be running a kernel. All must wait for the job to.
attached=0 expected=0
command -v cuda-gdb >/dev/null || missing=no-debugger
while read -r pid needs_spy cuda; do
  [ "$cuda" = none ] && continue
  # NCCL's kernels have no line of the user's.
  grep -qx "@@ collective $pid" "$work/known" && continue
  [ "$cuda" = ready ] && cuda=${missing:-ready}
  seen=$work/$pid.seen
  echo "@@ cuda $cuda" >>"$seen"
  [ "$request" = thorough ] || continue
  if ! grep -qx "@@ idle $pid" "$work/known"; then expected=$((expected + 1))
  elif grep -Eq '^@@ (places|py-spy)' "$seen"; then continue
  fi
  if [ "$cuda" != ready ]; then echo "@@ gap $cuda"
  elif [ $((attached += 1)) -gt 16 ]; then echo '@@ gap too-many'
  else [ "$attached" = 1 ] && prepare_debugger; debug "$pid" &
  fi >>"$seen"
done <"$work/found"
wait

set --
while read -r pid _; do set -- "$@" "$work/$pid.seen"; done <"$work/found"
finding=none
[ "$attached" = 0 ] || finding=$(awk -v expected="$expected" '
  /^@@ found / { found[$3]++ }
  END { print found["works"] ? "works" : expected && found["waits"] == expected ? "waits" : "none" }' "$@")

cat >"$work/sources" <<'END'
@INCLUDE look/sources.awk@
END
# Only a regular file is opened, since a pipe would hold the look up.
awk -f "$work/sources" /dev/null "$@" | while read -r line file; do
  [ -f "$file" ] && printf '%s %s\n' "$line" "$file"
done | awk '
  { file = substr($0, length($1) + 2); is_wanted[file, $1]; if ($1 + 0 > last[file]) last[file] = $1 + 0 }
  END {
    for (file in last) {
      for (line = 1; line <= last[file] && (getline text <file) > 0; line++)
        if ((file, line) in is_wanted) print "@@ source " line " " file "\n " substr(text, 1, 20000)
      close(file)
    }
  }' >"$work/texts"

cat >"$work/mask" <<'END'
@MASK_PROGRAM@
END

# The writer has masked the strings in its parts line. A second mask, or a cut, would break the JSON.
set -C
{
  echo "@@ look 1 ${taken% *} $(uname -n)"
  echo "@@ finding ${finding:-none}"
  grep '^@@ parts ' "$work/known"
  grep -v '^@@ parts ' "$work/known" | awk -f "$work/mask" - "$@" "$work/texts" | cut -c1-1000
} >"$stem.why.$$" && mv -f "$stem.why.$$" "$stem.why"
