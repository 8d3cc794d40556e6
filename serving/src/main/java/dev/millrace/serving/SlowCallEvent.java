package dev.millrace.serving;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import jdk.jfr.Timespan;

/** A Flight Recorder event for a call that took longer than the recording's threshold. */
@Name("dev.millrace.SlowCall")
@Label("Slow Call")
@Description("A call to a served model, its wait included")
@Category("Millrace")
@Threshold("100 ms")
@StackTrace(false)
final class SlowCallEvent extends Event {
  @Label("Model")
  String model = "";

  @Label("Version")
  long version;

  @Label("Signature")
  String signature = "";

  @Label("Rows")
  int rows;

  @Label("Wait")
  @Timespan
  long waited;

  @Label("Status")
  String status = "";
}
