"""Generated from protocol/look.sh by `npm run generate`. Do not edit."""
# ruff: noqa: E501

LOOK_SCRIPT = r"""# Looks at where a job's processes are, and leaves what it saw in <stem>.why, which src/core/why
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
# Prepares for cuda-gdb, and defines `debug`, which attaches it to one process.
#
# Each `pipe` ends in a `cat` that reads what is left. cuda-gdb exits at a broken pipe, with no
# detach, and the job then crashes.

# For one thread at each place: its stack, and the instructions around it. An error ends only
# the file of commands that it is in.
cat >"$work/plan" <<'END'
/^Kernel / { kernel = $2 }
{ sub(/^\*/, "") }
$6 ~ /^0x/ && !seen[kernel, $6]++ && count < 40 {
  file = to "/" count++
  print "echo \\n@@ place " kernel " " $6 "\\n" >file
  print "cuda kernel " kernel " block " $1 " thread " $2 "\nbt 12\ninfo symbol $pc" >file
  print "pipe source ../neighbours | awk -f ../listing >list; cat >/dev/null\nsource list" >file
  close(file)
}
END

# A listing keeps within its kernel's section. Going past the end costs a second each time.
cat >"$work/neighbours" <<'END'
set $step = -96
while $step < 640
  printf "%d ", $step
  info symbol $pc + $step
  set $step = $step + 16
end
END
cat >"$work/listing" <<'END'
{ step[NR] = $1; sub(/.* in section |^[^ ]* /, ""); section[NR] = $0 }
step[NR] == 0 { first = last = NR }
END {
  while (first > 1 && section[first - 1] == section[last]) first--
  while (last < NR && section[last + 1] == section[first]) last++
  print "disassemble /s $pc + " step[first] ", $pc + " step[last] " + 16"
}
END

# With all of PyTorch's symbols a look would take ten times as long. So it reads the smaller
# libraries, and for Python, which gives its own stacks, only those around the driver.
cat >"$work/libraries" <<'END'
$3 != "No" { next }
{ size = $2 " - " $1; sub(/^[^N]*No +/, "") }
/libcuda(rt)?\.so|libc\.so|libpthread|warpwatch-/ { size = 0 }
!size || (ENVIRON["program"] !~ /\/python[^\/]*$/ && count++ < 64) {
  gsub(/[^A-Za-z0-9]/, ".")
  print "if " size " < 16000000\nsharedlibrary ^" $0 "$\nend"
}
END

# A stack ends at its first frame in code that has not been read. Past that gdb guesses, and a
# guess that it takes for a kernel's address costs seconds and gigabytes, which the job may lack.
cat >"$work/stacks" <<'END'
function padded(address) { return "0x" substr("0000000000000000" address, length(address) + 1) }
$3 == "Yes" { read[$1] }
$2 ~ /^..x.$/ {
  split($1, ends, "-")
  from = padded(ends[1]); to = padded(ends[2])
  is_read = $6 == "[vdso]" || index($0, ENVIRON["program"])
  for (start in read) if (start "" >= from "" && start "" < to "") is_read = 1
  if (is_read) in_read_code = in_read_code " || ($at >= " from " && $at < " to ")"
}
END {
  print "set language c++\nset print frame-info location"
  print "define one_frame\nframe level $level\nset $at = $pc\nset $goes_on = 0" in_read_code "\nend"
  print "define frames\nset $level = 0, $goes_on = 1\nwhile $goes_on && $level < 32"
  print "set $goes_on = 0\neval \"thread apply %d -q -s one_frame\", $_thread"
  print "set $level = $level + 1\nend\nend\nthread apply all -c frames"
}
END

# Chooses the threads whose registers are read: one for each place that has none yet, and at first
# also the last thread at each place, while there is room. `chosen` lists them.
cat >"$work/choose" <<'END'
function choose(kernel, address, block, thread,   file) {
  print kernel, address, block, thread >>"chosen"
  if (is_read[kernel, block, thread]++ || count >= 48) return
  file = "read." count++
  print "echo \\n@@ read " kernel " " block " " thread "\\n" >file
  print "cuda kernel " kernel " block " block " thread " thread >file
  print "info registers\necho @@ read-whole\\n" >file
  close(file)
  if (earlier) printf "" >"grew"
}
FILENAME == "chosen" { seen[$1, $2]; if (!is_read[$1, $3, $4]++) earlier = ++count; next }
/^Kernel / { kernel = $2 }
{ sub(/^\*/, "") }
$6 !~ /^0x/ { next }
{ last[kernel " " $6] = $3 " " $4 }
!((kernel, $6) in seen) { seen[kernel, $6]; choose(kernel, $6, $1, $2) }
END {
  for (place in last) if (!earlier && count < 16 && split(place " " last[place], of, " "))
    choose(of[1], of[2], of[3], of[4])
}
END

# Writes `go`, which lets the job run for a moment, or does nothing. The input says why the job last
# stopped: cuda-gdb would kill one that it resumed from a fault in a kernel.
#
# gdb's own `interrupt` sends SIGINT, which would end the job if the debugger died just then. So a
# SIGWINCH stops it: gdb swallows that, and a process ignores it by default.
cat >"$work/resume" <<'END'
case $(cat) in *CUDA_*) true >done ;; *SIGWINCH*) ;; *) [ -e resumed ] && true >done ;; esac
true >go
[ -e done ] || [ -e late ] && exit 1
read -r began _ </proc/uptime
echo "${began%.*}" >resumed
printf '%s\n' continue "shell true >stopped.$$" >go
exec </dev/null >/dev/null 2>&1
goes_on() { [ ! -e "stopped.$$" ] && [ ! -e over ] && [ -e go ] && read -r stat <"/proc/$pid/stat"; }
is_paused() { case ${stat##*) } in t*) ;; *) false ;; esac; }
# A signal that came while the job is paused would cut the next round short.
while goes_on; do
  is_paused && { sleep 0.02; continue; }
  sleep 0.15
  goes_on && ! is_paused && { echo ran >ran; kill -WINCH "$pid"; sleep 0.5; }
done &
END

# On a card that other processes share, cuda-gdb now and then sees no kernel at a stop, and sees it
# again at the next. A job whose attach went wrong is not resumed.
cat >"$work/if-unseen" <<'END'
true >again
grep -q 'No CUDA kernels' && [ ! -e idle ] || exit
[ -e resumed ] || ! grep -Eqi 'error|fatal|not possible' said || exit
printf '%s\n' 'pipe info program | sh ../resume; cat >/dev/null' 'source go' >again
END
printf 'pipe info cuda kernels | sh ../if-unseen; cat >/dev/null\nsource again\n%.0s' 1 2 >"$work/regain"

# Writes `survey` for round $1: the job runs for a moment, and its kernels are listed again.
cat >"$work/round" <<'END'
round=$1
[ "$round" = 1 ] && exec >survey && printf '%s\n' 'echo \n@@ round 1 ran\n' 'source ../tables' && exit
rm -f ran
if [ ! -s read.0 ] || { [ "$round" = 6 ] && [ ! -e grew ]; } || ! sh ../resume; then
  true >done >survey
  exec rm -f read.*
fi
{
  printf '%s\n' 'source go' 'source ../regain' "shell sh ../heading $round" 'source ../tables'
  [ "$round" = 3 ] && printf '%s\n' 'pipe info cuda threads kernel any | cat >threads; cat >/dev/null' \
    'shell awk -f ../choose chosen threads && echo @@ chosen-again'
} >survey
END

# On a crowded card, the driver gives up on a stop after 5 s, and may then leave blocks out.
cat >"$work/heading" <<'END'
read -r now _ </proc/uptime
read -r began <resumed
pace=slowly
[ $((${now%.*} - began)) -lt 4 ] && pace=promptly
printf '\n@@ round %s %s %s\n' "$1" "$(cat ran 2>/dev/null)" "$pace"
END
cat >"$work/tables" <<'END'
info cuda kernels
info cuda blocks kernel any
echo @@ tables-whole\n
END

cat >"$work/states" <<'END'
# Judges whether one process's kernels wait or work, from the chosen threads and what cuda-gdb read.
# `waits` can get a job killed, so whatever is missing, cut off or unexpected is a doubt.
function end_read() { thread = "" }
# Whether register `r` is seen to come back to a value that it had left, which a counter does not.
function comes_back(one, r,   i, now, before, has_held) {
  for (i = 1; i <= reads[one]; i++) {
    split(values[one, i], now)
    if (now[r] "" != before && now[r] in has_held) return 1
    has_held[before = now[r] ""]
  }
  return 0
}
# A spin reuses a register or two, which then hold one thing or another, by where in its loop it is
# stopped. So its registers must repeat at each address, and may differ a little between addresses.
# Sets `varying` to those that differ, and notes at which addresses one is seen to be reused.
function note_if_like_a_spin(one,   i, r, at, seen_at, states, count, first, now, differs, differing) {
  split(values[one, 1], first)
  for (i = 1; i <= reads[one]; i++) {
    at = addresses[one, i]
    if (at == "" || (at in seen_at && seen_at[at] != values[one, i])) return
    seen_at[at] = values[one, i]
    if (!states[values[one, i]]++) count++
    for (r = split(values[one, i], now); r > 0; r--) if (now[r] "" != first[r] "" && !differs[r]++) differing++
  }
  if (reads[one] < 5 || count > 3 || differing > 4) return
  varying[one] = ""
  for (r in differs) {
    varying[one] = varying[one] " " r
    if (comes_back(one, r)) for (at in seen_at) is_reused[at, r]
  }
}
# Few reads show no return in some threads of a spin, so another thread in the same code may show it.
function varies_only_by_reuse(one,   registers, n, i, is_seen) {
  for (n = split(varying[one], registers); n > 0; n--) {
    is_seen = 0
    for (i = 1; i <= reads[one]; i++) if ((addresses[one, i], registers[n]) in is_reused) is_seen = 1
    if (!is_seen) return 0
  }
  return 1
}
function judge(one,   i, j, changes, returns) {
  if (one in is_gone) return "changes"
  for (i = 2; i <= reads[one]; i++) if (sizes[one, i] != sizes[one, 1]) return "unsure"
  if (one in varying) return varies_only_by_reuse(one) ? "repeats" : "unsure"
  for (i = 2; i <= reads[one]; i++) {
    if (values[one, i] == values[one, i - 1]) continue
    changes = 1
    for (j = 1; j < i - 1; j++) if (values[one, j] == values[one, i]) returns = 1
  }
  # A thread that comes back to a state may poll, or may have done a task in between.
  if (changes) return returns ? "unsure" : "changes"
  return reads[one] >= 5 ? "repeats" : "unsure"
}

FILENAME == "chosen" { place[++places] = $1 " " $2; chosen[places] = $1 " " $3 " " $4; has_place[$1]; next }
/^@@ round [0-9]/ { round = $3; rounds++; if ($4 != "ran") doubt = 1; is_prompt[round] = $5 == "promptly"; in_tables = 1; end_read(); next }
/^@@ tables-whole$/ { is_whole[round] = 1; in_tables = 0; next }
/^@@ chosen-again$/ { has_chosen_again = 1 }
/^@@ detach$/ { has_ended = 1 }
/^@@ read / { in_tables = 0; thread = $3 " " $4 " " $5; focus = "block " $4 ", thread " $5; is_focused = size = 0; text = address = ""; next }
/^@@ read-whole$/ && thread != "" && is_focused && size > 0 {
  values[thread, ++reads[thread]] = text
  sizes[thread, reads[thread]] = size
  addresses[thread, reads[thread]] = address
}
/^@@ / { end_read() }

in_tables {
  sub(/^\*/, "")
  if ($1 ~ /^[0-9]+$/ && $6 ~ /^0x/) {
    kernels[round] = kernels[round] " " $1
    if ($5 != "Active") doubt = 1
    is_listed[$1]
  } else if ($1 ~ /^\([0-9,]+\)$/) blocks[round] = blocks[round] " " $1 $2 $3
}

thread == "" { next }
/^CUDA focus unchanged/ || (/^\[Switching focus/ && index($0, focus)) { is_focused = 1 }
/Invalid coordinates/ && is_prompt[round] && blocks[round] != "" && reads[thread] > 0 { is_gone[thread] }
$1 == "pc" { address = $2 }
# The predicates change within a spin, and cannot hold a loop's progress.
$1 ~ /^U?R[0-9]+$/ && $2 ~ /^0x/ { text = text " " $2; size++ }

END {
  if (rounds < 5 || !has_chosen_again || !has_ended || !places) doubt = 1
  for (kernel in is_listed) if (!(kernel in has_place)) doubt = 1
  for (round = 1; round <= rounds; round++) {
    if (!is_whole[round] || kernels[round] == "" || blocks[round] == "") doubt = 1
    else if (kernels[round] != kernels[1]) doubt = 1
    else if (is_prompt[round]) {
      if (sure_blocks != "" && blocks[round] != sure_blocks) works = 1
      sure_blocks = blocks[round]
    }
  }
  # Only a prompt stop surely lists every block.
  for (round = 1; round <= rounds; round++) if (blocks[round] != sure_blocks) doubt = 1
  for (i = 1; i <= places; i++) note_if_like_a_spin(chosen[i])
  for (i = 1; i <= places; i++) {
    state = judge(chosen[i])
    print "@@ state " place[i] " " state
    if (state == "changes") works = 1
    if (state == "unsure") doubt = 1
  }
  print "@@ found " (works ? "works" : doubt ? "none" : "waits")
}
END

# These go to the debugger's input. From 13.1 on, it quits after attaching if they are arguments.
{
  cat <<'END'
sharedlibrary libcuda\.so
pipe handle SIGWINCH stop print nopass | cat >/dev/null
pipe handle SIGINT nostop noprint pass | cat >/dev/null
source ../regain
echo \n@@ kernels\n
info cuda kernels
echo \n@@ threads\n
pipe info cuda threads kernel any | tee threads; cat >/dev/null
shell [ -e late ] || { awk -v to=. -f ../plan threads; awk -f ../choose chosen threads; }
END
  seq -f 'source %g' 0 39
  cat <<'END'
echo \n@@ host\n
pipe info sharedlibrary | { [ -e late ] || awk -f ../libraries; } >load; cat >/dev/null
source load
pipe info sharedlibrary | awk -f ../stacks - "/proc/$pid/maps" >walk; cat >/dev/null
source walk
echo \n@@ rounds\n
END
  for round in 1 2 3 4 5 6 7; do
    printf '%s\n' "pipe info program | sh ../round $round; cat >/dev/null" 'source survey'
    seq -f 'source read.%g' 0 47
  done
  cat <<'END'
handle SIGWINCH nostop noprint
handle SIGINT stop print nopass
echo \n@@ detach\n
detach
END
} >"$work/commands"

state() { sed -n 's/^State:[[:space:]]*\(.\).*/\1/p' "/proc/$1/status"; }
has_thread() { grep -qxE "$2" "/proc/$1"/task/*/comm; }

# Under exec, a thread of ours holds the job's CUDA calls, and changes its name once it does.
await_hold() {
  has_thread "$1" 'warpwatch-(gpu|held)' || { sleep 0.1; return 0; }
  for _ in $(seq 100); do has_thread "$1" warpwatch-held && return; sleep 0.03; done
  return 1
}

debug() {
  here=$work/$1.places was=$(state "$1") program=$(readlink "/proc/$1/exe")
  export pid="$1" program
  mkdir "$here" && cd "$here" && touch chosen $(seq 0 39) || return
  grep -qx "@@ idle $pid" ../known && true >idle
  # A stopped job must stay so. One that blocks SIGWINCH, or takes it in sigwait, could not be
  # stopped again.
  if [ "$was" = T ] || grep -Eq '^SigBlk:.*[89a-f].{6}$' "/proc/$pid/status" ||
    grep -qs sigtimedwait "/proc/$pid"/task/*/wchan; then true >done; fi
  # Our threads keep off the driver while this link leads somewhere: a call can break the attach.
  sign=/dev/shm/warpwatch-debugger-$pid
  [ -e "$sign" ] || rm -f "$sign"
  ln -sn "/proc/$$/cwd" "$sign" || { echo '@@ gap not-marked'; return; }
  await_hold "$pid" || { rm -f "$sign"; echo '@@ gap not-held'; return; }
  echo '@@ debugger'
  # A signal to the debugger while it attaches or detaches kills the job. So at the time-out it only
  # loses its other commands, and it is stopped by force much later.
  limit=$(printf %s "${WARPWATCH_DEBUGGER_SECONDS:-30}" | tr -cd 0-9)
  timeout "${limit:=30}" sh -c 'until [ -e over ] || [ ! -e 0 ]; do sleep 0.1; done' ||
    { [ -e 0 ] && true >late && rm -f ./[0-9]* read.* threads; } &
  timeout -k 10 $((3 * limit + 7)) cuda-gdb -q -nx \
    -iex 'set prompt' -iex 'set confirm off' -iex 'set width 0' -iex 'set height 0' \
    -iex 'set auto-solib-add off' -iex 'set auto-load off' -iex 'set print symbol-loading off' \
    -iex "set solib-search-path /proc/$pid/cwd" -iex 'set filename-display absolute' \
    -iex 'set print frame-arguments none' -p "$pid" <../commands >said 2>&1
  rm -f "$sign"
  true >over
  [ "$was" = T ] || [ "$(state "$pid")" != T ] || kill -CONT "$pid"
  # The registers are the job's data, and stay out of the answer.
  sed '/^@@ rounds$/,/^@@ detach$/{/^@@ detach$/!d;};s/ <[^ >]*+[0-9]*>:/:/' said | head -c 3000000
  echo
  awk -f ../states chosen said
  [ -e late ] && echo '@@ gap time-out'
}
}

cat >"$work/processes" <<'END'
# Writes a file for each process, from the raw facts that look.sh has put on its input. It prints
# "pid needs-py-spy cuda", where `cuda` says whether a debugger could be attached.
function quoted(word,   parts, count, i, all) {
  if (word !~ /[ '"]/) return word
  count = split(word, parts, "'")
  for (i = 1; i <= count; i++) all = all (i > 1 ? "'\\''" : "") parts[i]
  return "'" all "'"
}
function first_line(file,   line) { getline line <file; close(file); return line }
function hex(digits,   i, value) {
  for (i = 1; i <= 4; i++) value = 16 * value + index("0123456789abcdef", tolower(substr(digits, i, 1))) - 1
  return value
}
function utf8(code,   room, bytes, lead) {
  if (code < 128) return code < 32 ? " " : sprintf("%c", code)
  for (room = 64; code >= room; room /= 2) {
    bytes = sprintf("%c", 128 + code % 64) bytes
    code = int(code / 64)
    lead = 256 - room
  }
  return sprintf("%c", lead + code) bytes
}
# A JSON string whose escaped backslashes and quotes have become \001 and \002.
function unescaped(text,   parts, count, i, code, high, all) {
  count = split(text, parts, /\\/)
  all = parts[1]
  for (i = 2; i <= count; i++) {
    if (parts[i] !~ /^u/) { all = all (parts[i] ~ /^\// ? "/" : " ") substr(parts[i], 2); continue }
    code = hex(substr(parts[i], 2))
    if (code >= 55296 && code < 56320) { high = code; continue }
    if (high) code = 65536 + (high - 55296) * 1024 + code - 56320
    all = all utf8(code) substr(parts[i], 6)
    high = 0
  }
  gsub(/\002/, "\"", all)
  count = split(all, parts, "\001")
  for (i = 2; i <= count; i++) parts[1] = parts[1] "\\" parts[i]
  return parts[1]
}

# Turns a places file's JSON into a line for each frame, which can be masked and cut like any other.
# Returns "" for a torn read. Sets `top` to the outermost object's fields.
function stacks_in(json,   parts, count, i, depth, key, field, marks, at, mark, frames, all) {
  gsub(/\\\\/, "\001", json)
  gsub(/\\"/, "\002", json)
  count = split(json, parts, "\"")
  for (i = 1; i <= count; i++) {
    if (i % 2 == 0) {
      if (parts[i + 1] ~ /^ *:/) key = parts[i]
      else field[depth, key] = unescaped(parts[i])
      continue
    }
    marks = parts[i]
    if (match(marks, /^ *: *[-0-9a-z.+]+/)) {
      field[depth, key] = substr(marks, 1, RLENGTH)
      sub(/^ *: *(null)?/, "", field[depth, key])
    }
    gsub(/[^{}]/, "", marks)
    for (at = 1; (mark = substr(marks, at, 1)) != ""; at++) {
      if (mark == "{") { depth++; field[depth, "name"] = field[depth, "line"] = field[depth, "isOwn"] = ""; continue }
      if (depth == 3) {
        frames = frames "  " (field[3, "isOwn"] == "true" ? "own " : "lib ") field[3, "function"] \
          " (" field[3, "file"] ":" (field[3, "line"] + 0) ")\n"
      } else if (depth == 2) {
        all = all "Thread " field[2, "id"] ": \"" field[2, "name"] "\"\n" frames
        frames = ""
      }
      depth--
    }
  }
  top["pid"] = field[1, "pid"]
  top["at"] = field[1, "at"]
  return depth == 0 && count % 2 ? all : ""
}

# The sampler writes twice a second. An older file, or one that is older than the count's last
# move in its first 32 bytes, means that a call holds the interpreter's lock.
function put_places(out,   i, tries, line, stacks, age) {
  for (i = 1; i <= places_count[pid]; i++) for (tries = 0; tries < 3; tries++) {
    line = first_line(places[pid, i])
    stacks = stacks_in(substr(line, 33))
    if (stacks == "" || top["pid"] != own_pid) continue
    age = substr(line, 1, 32) - top["at"]
    age = (age > 0 ? age : 0) + (places[pid, i] in written_at ? now - written_at[places[pid, i]] : 0)
    printf "@@ places %d\n%s", (age > 2 ? age : 0), stacks >out
    return age <= 2
  }
}

function put_process(   out, file, line, status, count, words, i, command, is_fresh) {
  file = "/proc/" pid "/status"
  own_pid = pid
  while ((getline line <file) > 0) {
    count = split(line, words)
    status[words[1]] = words[2]
    if (words[1] == "NSpid:") own_pid = words[count]
  }
  close(file)
  # Another look, and the hidden child through which an SDK starts one, are not the job's.
  if (status["Name:"] == "warpwatch-look" || index(arguments, "\001warpwatch-look\001") || status["PPid:"] in is_ours) is_ours[pid]
  if (pid in is_ours || !("State:" in status)) return
  out = work "/" pid ".seen"
  print "@@ process " pid " " status["PPid:"] " " status["State:"] "\n@@ variables" >out
  # Each launcher's rank and size. src/core/jobs/job.ts decides which launcher counts.
  count = split(environment, words, "\001")
  for (i = 1; i <= count; i++)
    if (words[i] ~ /^((LOCAL_|NODE_)?RANK|(LOCAL_)?WORLD_SIZE|(OMPI_COMM_WORLD|PMI)_(RANK|SIZE)|SLURM_(PROCID|STEP_NUM_TASKS))=[0-9]+$/) print words[i] >out
  # A word with a space is quoted, so that a secret's end is known.
  count = split(substr(arguments, 1, 20000), words, "\001")
  for (i = 1; i <= count; i++) command = command " " quoted(words[i])
  print "@@ command" command "\n@@ sleeps " first_line("/proc/" pid "/wchan") >out
  is_fresh = put_places(out)
  if (pid in running) print "@@ running" running[pid] >out
  if (pid in has_nccl) print "@@ nccl" >out
  close(out)
  print pid, (!is_fresh && (pid in is_python || places_count[pid])) + 0,
    !(pid in has_cuda) ? "none" : "\001" environment ~ /\001WARPWATCH_EXEC_PATCH=[^\001]/ ? "blocks" : "ready"
}

function pid_in(path,   parts) { split(path, parts, "/"); return parts[3] }
$1 == "now" { now = $2 }
$1 == "python" { is_python[$2] }
$1 ~ /^[0-9]+$/ { written_at[$2] = $1; pid = pid_in($2); places[pid, ++places_count[pid]] = $2 }
# Only a process with a CUDA context has this thread. A forked worker has none.
/^\/proc\/[0-9]+\/task\/[0-9]+\/comm:/ { if (/:cuda-EvtHandlr$/) has_cuda[pid_in($0)]; else has_nccl[pid_in($0)] }
/^\/proc\/[0-9]+\/task\/[0-9]+\/stat:.*\) R [^)]*$/ { running[pid_in($0)] = running[pid_in($0)] " " substr($1, index($1, ":") + 1) }
$1 == "environment" { environment = substr($0, 13) }
$1 == "arguments" { pid = $2; arguments = substr($0, length(pid) + 12); put_process() }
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
BEGIN {
  MASK = "***"
  split("token secret password passwd passphrase authorization cookie db_pass mysql_pwd api_key apikey access_key accesskey secret_key secretkey private_key privatekey account_key accountkey auth_key authkey app_key encryption_key license_key master_key signing_key subscription_key hf_key wandb_key openai_key anthropic_key gemini_key mistral_key groq_key cohere_key _notify webhook webhook_url", SECRET_ENDINGS)
  split("_bos_token _eos_token _eot_token _pad_token _unk_token _sep_token _cls_token _mask_token _start_token _end_token _stop_token _special_token _image_token _class_token _placeholder_token _initializer_token _per_token _max_token _min_token _num_token _first_token _last_token _next_token _new_token _no_token _no_password _no_notify", ORDINARY_ENDINGS)
  split("true false none null ... & && | || < > >> 2>&1", ORDINARY_VALUES)
  split("bearer basic token", AUTH_SCHEMES)
  LEAST_TOKEN_AS_USER = 20
  LEAST_TOKEN_IN_PROSE = 12
  split(":// token secret password passwd passphrase authorization cookie pass pwd key notify webhook url", SECRET_HINTS)
}
# Masks the secrets in each line. src/core/log/secrets.ts has the same functions, with comments.
# A function that finds a secret sets `from` and `to`. Parameters after a gap are local variables.
function has(piece, at) { return at > 0 && substr(text, at, length(piece)) == piece }
function is_in(set, at) { return at > 0 && at <= size && index(set, substr(text, at, 1)) }
function skip(set, at) { while (is_in(set, at)) at++; return at }
function quote_at(at,   i) {
  if (is_in("'\"\\", at)) for (i = 1; i in QUOTES; i++) if (has(QUOTES[i], at)) return QUOTES[i]
  return ""
}
function ends_in_one(name, endings,   i, at) {
  for (i in endings)
    if ((at = length(name) - length(endings[i])) >= 0 && substr(name, at + 1) == endings[i]) return 1
}
function is_secret_name(name) {
  name = "_" tolower(name)
  gsub(/[.+-]/, "_", name)
  return ends_in_one(name, SECRET_ENDINGS) && !ends_in_one(name, ORDINARY_ENDINGS)
}
function is_doubtful_name(name) { return ("_" name) ~ /[_.+-](pass|pwd)$/ && !is_secret_name(name) }
function password_at(start,   at, colon, sign) {
  for (at = start; at <= size && !is_in(" \t\r\"", at) && !has("://", at); at++) {
    if (has(":", at) && !colon) colon = at
    if (has("@", at)) sign = at
    if (has("/", at) && !colon) break
    if (at == colon && has("/", skip("0123456789", at + 1))) break
  }
  from = colon && colon < sign ? colon + 1 : start
  to = sign
  return from > start ? from < to : to - from >= LEAST_TOKEN_AS_USER
}
function value_after(start, end,   closing, after, sign, assigned, listed, enclosed, quote, i, value, spaced, name, stops) {
  closing = quote_at(end)
  sign = skip(" \t", after = skip("]", end + length(closing)))
  assigned = is_in("=:", sign)
  listed = (has("-", start) || has("(", start - 2)) && closing != "" && has(",", sign)
  if (!assigned && !listed && !(has("-", start) && sign > after)) return 0
  if (has("==", sign) || has("::", sign)) return 0
  name = tolower(substr(text, start, end - start))
  if (!is_secret_name(name) && !is_doubtful_name(name)) return 0
  from = assigned || listed ? skip(" \t", sign + 1) : sign
  enclosed = assigned && closing == "" && is_in("'\"", start - 1) &&
    !(start > 6 && substr(text, start - 6, 5) ~ /^(. -| -.)c $/)
  if (!enclosed && has("b", from) && is_in("'\"", from + 1)) from++
  quote = enclosed ? substr(text, start - 1, 1) : quote_at(from)
  if (!enclosed) from += length(quote)
  spaced = quote == "" && has("=", sign) && from > sign + 1
  if ((spaced && sign == after) || (listed && !has("-", start) && quote == "")) return 0
  if ((!assigned && has("--", from)) || (quote != "'" && has("$(", from))) return 0
  for (i = 1; i in AUTH_SCHEMES; i++)
    if (tolower(substr(text, from, length(AUTH_SCHEMES[i]) + 1)) == AUTH_SCHEMES[i] " ")
      from += length(AUTH_SCHEMES[i]) + 1
  stops = name ~ /cookie$/ && has(":", sign) ? "\r" : is_in("?&", start - 1) ? " \t\r&" : " \t\r"
  to = quote != "" ? quoted_end(from, quote) : word_end(from, stops)
  value = substr(text, from, to - from)
  if (spaced && (index(value, "(") || index(value, "["))) return 0
  if (name == "token" && !enclosed && (spaced || !has("=", sign)) && to - from < LEAST_TOKEN_IN_PROSE) return 0
  if (is_doubtful_name(name)) {
    if (!has("-", start) && !has("=", sign) && !(assigned && closing != "")) return 0
    if (value ~ /^([0-9][0-9]?[0-9]?|[0-9]*[.][0-9]*)$/) return 0
    if (name ~ /pwd$/ && has("/", from) && !has(";", start - 1)) return 0
  }
  if (quote != "'" && value ~ /^[$][{]?[A-Z_][A-Z0-9_]*[}]?$/) return 0
  for (i in ORDINARY_VALUES) if (tolower(value) == ORDINARY_VALUES[i]) return 0
  return from < to
}
function quoted_end(at, quote,   here) {
  while (at <= size && !has("\r", at)) {
    here = has("\\'\\''", at) ? "" : quote_at(at)
    if (here == quote && substr(text, at + length(here), 1) !~ /[A-Za-z0-9_]/) break
    at += here != "" ? length(here) : has("\\\\", at) ? 2 : 1
  }
  return at
}
function word_end(first, stops,   at) {
  for (at = first; at <= size && !is_in(stops, at);) at += has("\\ ", at) ? 2 : 1
  while (at > first && is_in("'\"\\),;]}", at - 1)) at--
  return at
}
BEGIN {
  split("'\\'' '\"'\"' \\\" \\' \" '", QUOTES)
  for (i in SECRET_HINTS) hint = hint (hint ? "|" : "") SECRET_HINTS[i]
}
tolower($0) !~ hint { print; next }
{
  size = length(text = $0)
  for (copied = start = 1; start <= size; start = next_start) {
    for (end = start; substr(text, end, 1) ~ /[A-Za-z0-9_.+-]/;) end++
    next_start = end + 1
    if (end == start || !(has("://", end) ? password_at(end + 3) : value_after(start, end))) continue
    printf "%s%s", substr(text, copied, from - copied), MASK
    copied = next_start = to
  }
  print substr(text, copied)
}
END

# The writer has masked the strings in its parts line. A second mask, or a cut, would break the JSON.
set -C
{
  echo "@@ look 1 ${taken% *} $(uname -n)"
  echo "@@ finding ${finding:-none}"
  grep '^@@ parts ' "$work/known"
  grep -v '^@@ parts ' "$work/known" | awk -f "$work/mask" - "$@" "$work/texts" | cut -c1-1000
} >"$stem.why.$$" && mv -f "$stem.why.$$" "$stem.why"
"""
