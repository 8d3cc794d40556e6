/** Models in a service: versions, batching, bounded queues, deadlines and metrics. */
// Micrometer has no descriptor.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.millrace.serving {
  requires transitive dev.millrace;
  requires transitive micrometer.core;
  requires java.logging; // For Micrometer, which cannot say so itself.
  requires jdk.jfr;
  requires static com.google.errorprone.annotations;

  exports dev.millrace.serving;
}
