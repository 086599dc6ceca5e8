// Wall times, and the means that sum them up.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>
#include <vector>

namespace corbel::bench {

/// How often to time one piece of work: at least once, and then until either limit is reached.
struct Repeats {
  int most = 7;
  double budget_seconds = 0.25;
};

template <class Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The lower median of at least one value.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2];
}

/// The median of the seconds that repeated calls of `sample` return.
template <class Sample>
double median_of(Repeats repeats, Sample&& sample) {
  std::vector<double> samples;
  double spent = 0;
  do {
    samples.push_back(sample());
    spent += samples.back();
  } while (std::ssize(samples) < repeats.most && spent < repeats.budget_seconds);
  return median(samples);
}

template <class Work>
double median_seconds(Repeats repeats, Work&& work) {
  return median_of(repeats, [&] { return seconds_of(work); });
}

/// NaN if there are no values.
inline double geometric_mean(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace corbel::bench
