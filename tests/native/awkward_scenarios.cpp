// Jobs that use what they share with the SDK in awkward ways. With BARE set they open no run.
// Each has a twin in tests/python/awkward_scenarios.py.
#include <sys/wait.h>

#include "run_scenario.hpp"

using namespace scenario;

struct Watched {
  std::optional<warpwatch::Run> run;

  Watched() {
    if (!std::getenv("BARE")) run.emplace("job", 1000);
  }

  void work(int ms) {
    for (; ms > 0; ms -= 2) {
      sleep_ms(2);
      if (run) run->tick();
    }
  }
};

void say(const char* text) { std::puts(text), std::fflush(stdout); }

void save_to_new_files(Watched& job) {
  std::vector<FILE*> files;
  for (int i = 0; i < 8; ++i) files.push_back(std::fopen(std::to_string(i).c_str(), "w"));
  job.work(1200);
  for (FILE* file : files) std::fputs("saved", file), std::fclose(file);
}

SCENARIO(holds_off_sigterm) {
  Watched job;
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGTERM);
  sigprocmask(SIG_BLOCK, &held, nullptr);
  kill(getpid(), SIGTERM);
  job.work(300);
  say("saved");
  int taken = 0;
  sigwait(&held, &taken);
}

SCENARIO(is_terminated_in_a_long_call) {
  Watched outer, job;
  job.work(200);
  EXPECT(std::system("(sleep 0.2; kill $PPID) >/dev/null 2>&1 &") == 0);
  sleep_ms(20'000);
  say("still here");
}

volatile sig_atomic_t asked = 0;
void (*earlier)(int) = SIG_DFL;

SCENARIO(handles_sigterm) {
  signal(SIGTERM, [](int) { asked = 1; });
  Watched().work(100);
  Watched job;
  kill(getpid(), SIGTERM);
  job.work(100);
  say(asked ? "saved" : "deaf");
}

SCENARIO(chains_its_handler) {
  {
    Watched job;
    job.work(100);
    earlier = signal(SIGTERM, [](int number) {
      if (earlier != SIG_DFL) earlier(number);
      asked = asked + 1;
    });
    job.work(1500);
    kill(getpid(), SIGTERM);
    job.work(100);
  }
  sleep_ms(100);
  kill(getpid(), SIGTERM);
  say(asked == 2 ? "saved" : "deaf");
}

SCENARIO(terminates_a_worker) {
  Watched job;
  job.work(100);
  const pid_t worker = fork();
  if (worker == 0) pause();
  job.work(100);
  kill(worker, SIGTERM);
  int status = 0;
  EXPECT(wait(&status) == worker && wait(nullptr) < 0);
  std::printf("%d\n", WTERMSIG(status));
  job.work(100);
}

SCENARIO(starts_a_child) {
  Watched job;
  job.work(100);
  EXPECT(std::system("grep -E '^Sig(Blk|Ign)|^Umask' /proc/self/status; ls /proc/self/fd") == 0);
}

SCENARIO(has_lost_its_reader) {
  Watched job;
  job.work(400);
  say("saved");
}

SCENARIO(closes_its_descriptors) {
  Watched job;
  job.work(300);
  for (int number = 0; number < 1024; ++number) close(number);
  save_to_new_files(job);
}

SCENARIO(starts_with_no_streams) {
  Watched job;
  for (int i = 0; i < 100; ++i) say("into the void"), job.work(2);
  save_to_new_files(job);
}

SCENARIO(moves_and_limits_its_files) {
  Watched job;
  const rlimit limit{100, 100};
  EXPECT(mkdir("inner", 0700) == 0 && chdir("inner") == 0 && setrlimit(RLIMIT_FSIZE, &limit) == 0);
  save_to_new_files(job);
}

SCENARIO(aborts) {
  Watched job;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  job.work(100);
  std::abort();
}

SCENARIO(exits_in_mid_run) {
  Watched job;
  job.work(100);
  std::exit(2);
}
