package dev.millrace.benchmarks.gpu;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Tf;
import dev.millrace.nn.Batch;
import dev.millrace.spi.Accelerators;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Checks and times one workload on one device, and reports as {@code workers.py} describes. The
 * arguments are {@code MODEL MODE DEVICE SECONDS BATCH,... FOLDER [small] [check] [profile]}.
 */
public final class Worker {
  private static final int CHECKED_BATCH = 2;

  /** Enough to replay a captured device graph several times, on new inputs. */
  private static final int CHECKED_CALLS = 6;

  private final Network network;
  private final Random random = new Random(3);

  private Worker(Network network) {
    this.network = network;
  }

  public static void main(String[] args) {
    List<String> flags = List.of(args).subList(6, args.length);
    var worker = new Worker(network(args[0], flags.contains("small")));
    Device device = Device.of(args[2]);
    if (!exists(device)) {
      return;
    }
    Function<Device, Workload> workloads = worker.workloads(args[1], Path.of(args[5]));
    Workload workload = workloads.apply(device);
    report("parameters", workload.parameters());
    if (flags.contains("check")) {
      worker.check(workload, workloads.apply(Device.cpu(0)));
    }
    System.gc();
    report("ready", "");
    if (IO.readln() == null) {
      return;
    }
    for (String batch : args[4].split(",", -1)) {
      worker.time(
          workload,
          Integer.parseInt(batch),
          Double.parseDouble(args[3]),
          flags.contains("profile"));
    }
    // Last, because listing starts the drivers of all other devices too.
    Accelerators.list().stream()
        .filter(info -> device.matches(Device.of(info.name())))
        .forEach(info -> report("card", info.description()));
  }

  private static Network network(String name, boolean small) {
    return switch (name) {
      case "resnet" -> small ? ResNet.SMALL : ResNet.FULL;
      case "bert" -> small ? Bert.SMALL : Bert.FULL;
      default -> throw new IllegalArgumentException("Expected resnet or bert, but got " + name);
    };
  }

  private Function<Device, Workload> workloads(String mode, Path folder) {
    return switch (mode) {
      case "infer" -> Inference.export(network, folder);
      case "train" -> device -> new Training(network, device);
      default -> throw new IllegalArgumentException("Expected infer or train, but got " + mode);
    };
  }

  /** Returns whether the device exists, after reporting why if it does not. */
  private static boolean exists(Device device) {
    try {
      Context.builder().device(device).build().close();
      return true;
    } catch (MillraceException e) {
      if (e.code() != StatusCode.NOT_FOUND) {
        throw e;
      }
      report("absent", String.valueOf(e.getMessage()));
      return false;
    }
  }

  private void check(Workload workload, Workload cpu) {
    List<Batch> batches = Stream.generate(() -> draw(CHECKED_BATCH)).limit(CHECKED_CALLS).toList();
    Check check = Check.of(workload, cpu, batches);
    report(check.passed() ? "checked" : "wrong", check.summary());
  }

  private void time(Workload workload, int size, double seconds, boolean profiles) {
    List<Batch> batches = List.of(draw(size), draw(size));
    Iterator<Batch> turns = Stream.iterate(0, i -> 1 - i).map(batches::get).iterator();
    report("ms", size + " " + Stopwatch.medianMillis(() -> workload.call(turns.next()), seconds));
    for (float value : workload.call(turns.next())) {
      if (!Float.isFinite(value)) {
        report("wrong", "a result at batch " + size + " is " + value);
        break;
      }
    }
    if (profiles) {
      // The first profile of a plan may have to prepare steps that a device graph had replaced.
      var _ = workload.profile(turns.next());
      IO.println("At batch " + size + ", waiting for the device after each step:");
      Profile.print(workload.profile(turns.next()));
    }
  }

  private Batch draw(int size) {
    return new Batch(
        network.draw(size, random), Tf.tensor(random.ints(size, 0, Network.CLASSES).toArray()));
  }

  private static void report(String key, Object value) {
    IO.println("@" + key + " " + value.toString().replace('\n', ' '));
  }
}
