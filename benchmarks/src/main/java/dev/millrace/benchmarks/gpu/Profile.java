package dev.millrace.benchmarks.gpu;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Prints where the time of one call went. */
final class Profile {
  private static final int LINES = 30;

  /** One run of a kernel, with the shapes of its inputs or of its outputs. */
  record Step(String op, String device, String shapes, long nanos) {
    String place() {
      return device.substring(device.lastIndexOf('/') + 1).replace("device:", "");
    }
  }

  private Profile() {}

  static void print(List<Step> steps) {
    print("device", steps, Step::place);
    print("op", steps, step -> step.place() + " " + step.op());
    print(
        "op and shapes",
        steps,
        step -> step.place() + " " + step.op() + " " + step.shapes().replace(", ", ","));
  }

  private static void print(String title, List<Step> steps, Function<Step, String> group) {
    Map<String, LongSummaryStatistics> totals =
        steps.stream()
            .collect(Collectors.groupingBy(group, Collectors.summarizingLong(Step::nanos)));
    IO.println("       ms  runs  by " + title);
    totals.entrySet().stream()
        .sorted(Comparator.comparingLong(total -> -total.getValue().getSum()))
        .limit(LINES)
        .forEach(total ->
            System.out.printf(
                Locale.ROOT,
                "%9.3f %5d  %.120s%n",
                total.getValue().getSum() / 1e6,
                total.getValue().getCount(),
                total.getKey()));
  }
}
