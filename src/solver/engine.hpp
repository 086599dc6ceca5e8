// A matrix and the ladder that factors it, with the settings and the report that the two share.
#pragma once

#include "solver/ladder.hpp"
#include "solver/system.hpp"

namespace corbel {

template <class T>
struct Engine {
  /// `source` is what a System is made from, before its settings and report.
  template <class... Source>
  Engine(const Settings& its_settings, Report& its_report, Source&&... source)
      : settings(its_settings),
        report(its_report),
        system(std::forward<Source>(source)..., settings, report),
        ladder(system, settings, report) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  /// It lasts until the ladder climbs.
  [[nodiscard]] Executor<T>& executor() { return *system.workbench().executor; }

  const Settings& settings;
  Report& report;
  System<T> system;
  Ladder<T> ladder;
};

}  // namespace corbel
