// The SDK with host threads alone. This file is built without CUDA.
#ifndef _WIN32
#include <sys/wait.h>
#endif

#include <iostream>
#include <vector>

#include "run_scenario.hpp"

using namespace scenario;
using warpwatch::Run;

SCENARIO(many_threads) {
  Run run("threads", 800'000, {"items"});
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 100'000; ++i) run.tick();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(heartbeats) {
  Run run("quiet", 1);
  EXPECT(eventually([&] {
    const std::string log = log_of(run);
    return log.find("\"done\":0") != log.rfind("\"done\":0");
  }));
}

SCENARIO(a_day_of_samples) {
  warpwatch::detail::SampleThrottle throttle(1.0 / 60);
  warpwatch::detail::BlockLines pictures;
  const std::vector<unsigned char> marks(100'000, warpwatch::detail::kBlockRunning);
  std::size_t bytes = 0;
  double written_at = 0;
  for (warpwatch::Count poll = 1; poll <= 86'400 * 60; ++poll) {
    const double t = static_cast<double>(poll) / 60;
    const warpwatch::Count done = poll * 1'000'000'000'000;
    if (pictures.is_due(t, done)) {
      bytes += pictures.line({{100'000, 1, 1}, marks.data()}, t, done)->json().size() + 1;
    }
    const bool due = throttle.is_due(t, done);
    EXPECT(due || (t >= 60 && t - written_at < 1));
    if (!due) continue;
    written_at = t;
    bytes += warpwatch::detail::JsonLine().seconds("t", t).count("done", done).json().size() + 1;
  }
  EXPECT(bytes < 8'000'000);
}

// Prints the lines that a pipe gets from a job that works for 1,000 s and then hangs for five
// hours.
SCENARIO(bar_of_a_long_standstill) {
  warpwatch::detail::BarText text("job", "");
  warpwatch::detail::Milestones milestones;
  warpwatch::detail::BarStatus now;
  now.total = 2000;
  for (; now.t <= 1000 + 5 * 3600; ++now.t) {
    now.done = static_cast<warpwatch::Count>((std::min)(now.t, 1000.0));
    now.still_seconds = (std::max)(0.0, now.t - 1000);
    text.observe(now);
    if (milestones.is_due(now)) std::puts(text.line(now).c_str());
  }
}

SCENARIO(reads_limits) {
  for (std::string line; std::getline(std::cin, line);) {
    warpwatch::Options options;
    options.stall_after = line;
    std::printf("%f\n", warpwatch::detail::stall_limit(options).value_or(0));
  }
}

SCENARIO(gives_values) {
  Run run("training", 100'000);
  for (int step = 0; step < 100'000; ++step) {
    run.value("loss", step == 500 ? 1e6 : step == 70'000 ? std::nan("") : 1.0 / (step + 1));
    run.tick();
    if (step % 1000 == 0) sleep_ms(3);
  }
}

SCENARIO(checkpoints) {
  Run run("save", 40);
  for (int i = 0; i < 20; ++i) sleep_ms(50), run.tick();
  run.phase("checkpoint");
  sleep_ms(4500);
}

SCENARIO(declares_a_pause) {
  warpwatch::Options options;
  options.stall_after = std::chrono::seconds(2);
  Run run("save", 2, options);
  run.tick();
  {
    const auto pause = run.pause("checkpoint");
    sleep_ms(3500);
  }
  run.tick();
}

SCENARIO(throttles_its_input) {
  double t = 0;
  std::cin >> t;
  warpwatch::detail::SampleThrottle throttle(t);
  for (warpwatch::Count done = 0; std::cin >> t >> done;) std::cout << throttle.is_due(t, done);
}

SCENARIO(time_left_of_its_input) {
  warpwatch::Count total = 0, done = 0;
  std::cin >> total;
  warpwatch::detail::TimeLeft time_left;
  for (double t = 0; std::cin >> t >> done;) {
    time_left.observe(t, done);
    std::printf("%f\n", (std::max)(0.0, time_left.seconds(t, total)));
  }
}

SCENARIO(past_2_to_the_53) {
  Run run("huge", 18'014'398'509'481'987);
  run.tick(9'007'199'254'740'993);
}

SCENARIO(whole_story) {
  warpwatch::Options options{"rows"};
  options.initial = 500;
  Run run("<b>\"é\"\\\x1b[2J\n", warpwatch::unknown_total, options);
  run.phase("load");
  run.tick(100);
  EXPECT(logs_count(run, 600));
  run.set_total(1000);
  run.phase("solve");
  run.note("halfway");
  run.report("loss", 0.25);
  run.report("undefined", std::nan(""));
  run.report("verdict", "good");
  run.tick(400);
}

SCENARIO(exception) {
  try {
    Run run("throwing", 10);
    run.tick(3);
    throw std::runtime_error("no");
  } catch (const std::runtime_error& error) {
    EXPECT(std::string(error.what()) == "no");
  }
}

SCENARIO(returns_early) { Run("early", 10).tick(3); }

SCENARIO(exits_inside) {
  Run run("exiting", 10);
  run.tick(3);
  std::exit(0);
}

SCENARIO(exits_with_a_code) {
  Run("ended", 10).tick(2);
  Run run("open", 10);
  run.tick(10);
  std::exit(3);
}

SCENARIO(several_runs) {
  Run outer("outer", 2);
  for (const char* name : {"first", "second"}) {
    Run(name, 5).tick(5);
    outer.tick();
  }
}

#ifndef _WIN32
SCENARIO(forks) {
  Run run("parent", 2);
  run.tick();
  const pid_t child = fork();
  if (child == 0) {
    run.tick(1000);
    run.note("from the child");
    Run("child", 1).tick();
    return;  // through the parent's run's destructor, and the exit handlers
  }
  int status = -1;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
  run.tick();
}
#endif

SCENARIO(hundred_steps) {
  warpwatch::Options options{"steps"};
  options.bar = true;
  Run run("steps\x1b[2J", 100, options);
  for (int i = 0; i < 100; ++i) sleep_ms(10), run.tick();
}

SCENARIO(sums_with_fixed_id) {
  warpwatch::Options options;
  options.id = "fixed";
  Run run("sum", 1000, options);
  int sum = 0;
  for (int i = 0; i < 1000; ++i) sum += i, run.tick();
  sleep_ms(100);
  std::printf("%d %d\n", sum, static_cast<int>(run.wait().done));
}

void tick_for_ever(bool cancel_on_interrupt, bool heeds_cancel) {
  warpwatch::Options options;
  options.cancel_on_interrupt = cancel_on_interrupt;
  Run run("endless", warpwatch::unknown_total, options);
  while (!(heeds_cancel && run.cancelled())) run.tick(), sleep_ms(1);
}
SCENARIO(endless) { tick_for_ever(true, true); }
SCENARIO(endless_by_default) { tick_for_ever(false, true); }
SCENARIO(deaf_to_cancel) { tick_for_ever(true, false); }

SCENARIO(many_phases) {
  Run run("phases");
  for (int i = 0; i < 100'000; ++i) run.phase(std::to_string(i));
  EXPECT(logs(run, "\"99999\""));
}

SCENARIO(many_reports) {
  Run run("reports");
  for (int i = 0; i < 25'000; ++i) {
    run.report("step", i);
    run.report("loss at " + std::to_string(i), 1.0 / (i + 1));
    run.phase("phase " + std::to_string(i));
    run.note("note " + std::to_string(i));
  }
  run.report("accuracy", 0.1 + 0.2);
  run.report("seed", 18'446'744'073'709'551'615ull);
  run.report("debt", -9'007'199'254'740'993);
}

SCENARIO(a_day_of_reports) {
  using namespace warpwatch::detail;
  LogQueue queue(JsonLine("start"));
  SampleThrottle throttle(0.02);
  std::size_t bytes = queue.begin_file(0).size();
  for (warpwatch::Count step = 1; step <= 86'400 * 50; ++step) {
    const double t = static_cast<double>(step) / 50;
    static const JsonLine kLoss = JsonLine("result").text("name", "loss").number("value", 1 / 3.0);
    queue.report("loss", kLoss);
    if (throttle.is_due(t, step))
      queue.append("sample", JsonLine().seconds("t", t).count("done", step));
    bytes += queue.take(t).size();
  }
  std::printf("%zu", bytes);
}

SCENARIO(three_hundred_items) {
  warpwatch::Options options;
  options.id = "fixed";
  Run run("items", 300, options);
  for (int i = 0; i < 300 && !run.cancelled(); ++i) run.tick(), sleep_ms(1);
}

SCENARIO(obeys_its_input) {
  std::optional<Run> run(std::in_place, "obedient");
  for (std::string verb, name; std::cin >> verb >> name; std::cout << '.' << std::flush) {
    warpwatch::Count amount = 0;
    std::cin >> amount;
    if (verb == "tick") run->tick(amount);
    if (verb == "report") run->report(name, amount);
    if (verb == "phase") run->phase(name);
    if (verb == "total") run->set_total(amount);
    if (verb == "fail") run->fail(name);
    if (verb == "end") run.reset();
  }
}

#ifdef __linux__
SCENARIO(many_short_runs) {
  for (int i = 0; i < 1500; ++i) Run("short", 1).tick();
  sleep_ms(200);
  for (const char* list : {"/proc/self/task", "/proc/self/fd"}) {
    std::cout << std::distance(std::filesystem::directory_iterator(list), {}) << std::endl;
  }
  std::cin.get();
}

// Prints its peak memory in kB, and exits once its input ends.
SCENARIO(burst_of_short_runs) {
  for (int left = std::stoi(std::getenv("RUNS")); left > 0; --left) Run("short", 3).tick(3);
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) std::cout << word << std::endl;
  }
  std::cin.get();
}
#endif

SCENARIO(short_runs_from_many_threads) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 100; ++i) {
        Run run("short", 3);
        run.tick(3);
        if (i % 10 == 0) sleep_ms(12 + i / 10);  // these end at about their first poll
        if (i % 7 == 0) EXPECT(run.wait().done == 3 && log_of(run).find("\"end\"") + 1);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

SCENARIO(dies_after_a_run) {
  const std::string last = warpwatch::detail::system::environment("LAST_RUN");
  if (last != "first") Run("earlier", 1).tick();
  {
    Run run("last", 1);
    run.tick();
    if (last == "polled") EXPECT(logs_count(run, 1));
    if (last == "failed") run.fail("no");
    if (last == "awaited") run.wait();
  }
  std::_Exit(0);
}

SCENARIO(reversed_name) { Run("é\xE2\x80\x8F\xE2\x80\xAEx", 1).tick(); }
