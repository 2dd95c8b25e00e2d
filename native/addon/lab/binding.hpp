// runLane(setup, watcher): src/runner/addon.ts declares it.
#pragma once

#include <napi.h>

#include "../facts.hpp"
#include "lane.hpp"

namespace lab {

inline native::Facts facts_of(const Trace& trace) {
  std::vector<native::Facts> samples;
  for (const auto& [t, done] : trace.samples)
    samples.push_back(native::Facts().number("t", t).number("done", done));
  return native::Facts()
      .number("t", trace.t)
      .list("samples", samples)
      .numbers("flushes", trace.flushes)
      .number("submittedAt", trace.submitted_at)
      .number("timedOutAt", trace.timed_out_at)
      .number("endedAt", trace.ended_at);
}

inline native::Facts run_lane(const Napi::CallbackInfo& info) {
  const auto given = info[0].As<Napi::Object>();
  const auto text = [&](const char* key) { return given.Get(key).ToString().Utf8Value(); };
  const auto number = [&](const char* key) { return given.Get(key).ToNumber(); };
  const std::string queue = text("queue"), flush = text("flush");

  Setup setup;
  setup.device = number("device");
  setup.queue = queue == "driver"   ? Queue::driver
                : queue == "direct" ? Queue::direct
                                    : Queue::batched;
  setup.flush = flush == "none" ? Flush::none : flush == "event" ? Flush::event : Flush::stream;
  setup.fence = given.Get("fence").ToBoolean();
  setup.ends_on_event = text("endsOn") == "event";
  setup.total = number("total");
  setup.steps = number("steps");
  setup.step_seconds = number("stepSeconds");
  setup.poll_seconds = number("pollSeconds");
  setup.timeout_seconds = number("timeoutSeconds");
  setup.log_dir = text("dir");
  const Watcher watcher = [&](const Trace& trace) {
    const Napi::HandleScope scope(info.Env());
    info[1].As<Napi::Function>().Call({Napi::String::New(info.Env(), facts_of(trace).json())});
  };
  return facts_of((text("backend") == "cuda" ? run_on_gpu : run_on_cpu)(setup, watcher));
}

}  // namespace lab
