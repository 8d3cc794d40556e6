package dev.millrace.graph;

import static dev.millrace.host.Arguments.require;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A device's name, or a request for one, in which any part may be left open (null). */
public record DeviceName(
    @Nullable String job,
    @Nullable Integer replica,
    @Nullable Integer task,
    @Nullable String type,
    @Nullable Integer index) {
  /** The request that every device meets. */
  public static final DeviceName ANY = new DeviceName(null, null, null, null, null);

  private static final Pattern PART =
      Pattern.compile(
          "job:([a-zA-Z]\\w*|\\*)|replica:(\\d{1,9}|\\*)|task:(\\d{1,9}|\\*)|(?:device:([a-zA-Z]\\w*|\\*)|(cpu|gpu|[A-Z][A-Z_]*)(?=:))(?::(\\d{1,9}|\\*))?");

  /** Parses {@code /job:J/replica:R/task:T/device:TYPE:N}, or the short {@code CPU:1}. */
  public static DeviceName parse(String text) {
    DeviceName name = ANY;
    for (String part : text.split("/", -1)) {
      if (!part.isEmpty()) {
        Matcher match = PART.matcher(part);
        require(
            match.matches(),
            "'%s' is not a device name such as '/job:worker/task:0/device:CPU:0'.",
            text);
        String type = given(match.group(4) != null ? match.group(4) : match.group(5));
        boolean isLegacy = "cpu".equals(type) || "gpu".equals(type);
        name =
            new DeviceName(
                    given(match.group(1)),
                    number(match.group(2)),
                    number(match.group(3)),
                    type != null && isLegacy ? type.toUpperCase(Locale.ROOT) : type,
                    number(match.group(6)))
                .orElse(name);
      }
    }
    return name;
  }

  private static @Nullable String given(@Nullable String part) {
    return "*".equals(part) ? null : part;
  }

  private static @Nullable Integer number(@Nullable String part) {
    return part == null || part.equals("*") ? null : Integer.valueOf(part);
  }

  /** Fills the open parts from {@code outer}. */
  public DeviceName orElse(DeviceName outer) {
    return new DeviceName(
        job != null ? job : outer.job,
        replica != null ? replica : outer.replica,
        task != null ? task : outer.task,
        type != null ? type : outer.type,
        index != null ? index : outer.index);
  }

  /** Tells whether a device with this full name meets the request. */
  public boolean matches(DeviceName device) {
    return orElse(device).equals(device);
  }

  /** Returns the job, replica and task alone. */
  public DeviceName taskName() {
    return new DeviceName(job, replica, task, null, null);
  }

  public boolean isFull() {
    return job != null && replica != null && task != null && type != null && index != null;
  }

  @Override
  public String toString() {
    String device =
        type == null && index == null
            ? ""
            : "/device:" + (type == null ? "*" : type) + ":" + (index == null ? "*" : index);
    return (job == null ? "" : "/job:" + job)
        + (replica == null ? "" : "/replica:" + replica)
        + (task == null ? "" : "/task:" + task)
        + device;
  }
}
