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
