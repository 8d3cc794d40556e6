package dev.millrace.spark;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkFiles;
import org.apache.spark.launcher.JavaModuleOptions;
import org.apache.spark.scheduler.ExternalClusterManager;
import org.apache.spark.scheduler.SchedulerBackend;
import org.apache.spark.scheduler.TaskScheduler;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.cluster.CoarseGrainedSchedulerBackend;

/**
 * The master {@code loopback[N]}: N executor JVMs on this machine, each in a folder of its own and
 * with the driver's class path. Unlike Spark's {@code local-cluster} it needs no installed Spark,
 * and starts no web servers. The tests and {@code examples/run spark} use it.
 */
public final class LoopbackCluster implements ExternalClusterManager {
  private static final String HOST = "127.0.0.1";

  @Override
  public boolean canCreate(String master) {
    return master.matches("loopback\\[\\d+]");
  }

  @Override
  public TaskScheduler createTaskScheduler(SparkContext context, String master) {
    return new TaskSchedulerImpl(context);
  }

  @Override
  public SchedulerBackend createSchedulerBackend(
      SparkContext context, String master, TaskScheduler scheduler) {
    return new Backend(
        (TaskSchedulerImpl) scheduler, context, Integer.parseInt(master.replaceAll("\\D", "")));
  }

  @Override
  public void initialize(TaskScheduler scheduler, SchedulerBackend backend) {
    ((TaskSchedulerImpl) scheduler).initialize(backend);
  }

  private static final class Backend extends CoarseGrainedSchedulerBackend {
    private final SparkContext context;
    private final int count;
    private final List<Process> executors = new ArrayList<>();

    Backend(TaskSchedulerImpl scheduler, SparkContext context, int count) {
      super(scheduler, context.env().rpcEnv());
      this.context = context;
      this.count = count;
    }

    @Override
    public void start() {
      super.start();
      try {
        for (int id = 1; id <= count; id++) {
          executors.add(launch(id));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private Process launch(int id) throws IOException {
      Path folder = Files.createTempDirectory(Path.of(SparkFiles.getRootDirectory()), "executor");
      List<String> command = new ArrayList<>();
      command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
      command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
      command.addAll(List.of(context.conf().get("spark.executor.extraJavaOptions", "").split(" ")));
      command.removeIf(String::isEmpty);
      command.addAll(List.of("-Xmx1g", "-Djava.io.tmpdir=" + folder));
      command.add("org.apache.spark.executor.CoarseGrainedExecutorBackend");
      String driver = HOST + ":" + context.conf().get("spark.driver.port");
      command.addAll(List.of("--driver-url", "spark://CoarseGrainedScheduler@" + driver));
      command.addAll(List.of("--executor-id", String.valueOf(id), "--app-id", applicationId()));
      command.addAll(List.of("--bind-address", HOST, "--hostname", HOST));
      command.addAll(List.of("--cores", context.conf().get("spark.executor.cores", "1")));
      var builder = new ProcessBuilder(command).directory(folder.toFile());
      builder.environment().put("SPARK_LOCAL_IP", HOST);
      builder.environment().put("CLASSPATH", classPath());
      return builder
          .redirectOutput(ProcessBuilder.Redirect.DISCARD)
          .redirectError(ProcessBuilder.Redirect.INHERIT)
          .start();
    }

    private static String classPath() {
      return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
          .map(entry -> new File(entry).getAbsolutePath())
          .collect(Collectors.joining(File.pathSeparator));
    }

    /** Makes the context wait for all executors before it takes a job. */
    @Override
    public boolean sufficientResourcesRegistered() {
      return getExecutorIds().size() == count;
    }

    @Override
    public void stop() {
      super.stop();
      for (Process executor : executors) {
        executor.destroyForcibly().onExit().orTimeout(1, TimeUnit.MINUTES).join();
      }
    }
  }
}
