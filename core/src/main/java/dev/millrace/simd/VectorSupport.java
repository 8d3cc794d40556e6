package dev.millrace.simd;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides, once, whether kernels run on the Vector API or as plain Java. */
public final class VectorSupport {
  private static final @Nullable String REMEDY = detect();

  private VectorSupport() {}

  /** Tells whether vector loops may be loaded and are worth using. */
  public static boolean enabled() {
    return REMEDY == null;
  }

  /** Says what would enable the vector loops, unless they are. */
  public static Optional<String> remedy() {
    return Optional.ofNullable(REMEDY);
  }

  /** Returns the width of the vectors that this JVM can use, or 0 if it does not tell. */
  public static int vectorBits() {
    try {
      return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class) == null
          ? 0
          : floatLanes() * Float.SIZE;
    } catch (IllegalArgumentException noSuchOption) {
      return 0;
    }
  }

  /** Returns how many floats fit a vector, without the cost of loading the Vector API. */
  static int floatLanes() {
    var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    int bytes = Integer.parseInt(vm.getVMOption("MaxVectorSize").getValue());
    return Math.clamp(Integer.highestOneBit(bytes) / Float.BYTES, 2, 16);
  }

  private static @Nullable String detect() {
    String choice = Objects.requireNonNullElse(System.getenv("MILLRACE_KERNELS"), "");
    if (choice.equals("plain")) {
      return "unset MILLRACE_KERNELS";
    }
    if (!choice.isEmpty() && !choice.equals("auto")) {
      warn("Ignoring MILLRACE_KERNELS=" + choice + ": it must be 'plain' or 'auto'.");
    }
    String remedy =
        VectorModule.isAvailable()
            ? missingCompiler()
            : "start the JVM with --add-modules " + VectorModule.NAME;
    if (remedy != null) {
      warn("Millrace is using its slower plain-Java kernels; for the fast ones, " + remedy + ".");
    }
    return remedy;
  }

  /** Without C2 the Vector API is hundreds of times slower than plain loops. */
  private static @Nullable String missingCompiler() {
    String mode = System.getProperty("java.vm.info", "");
    if (mode.contains("interpreted")) {
      return "remove -Xint";
    }
    var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    if (vm == null) {
      return "use a HotSpot JVM";
    }
    if (!Boolean.parseBoolean(vm.getVMOption("UseFMA").getValue())) {
      return "use a processor with fused multiply-add";
    }
    String level = vm.getVMOption("TieredStopAtLevel").getValue();
    boolean tiered = Boolean.parseBoolean(vm.getVMOption("TieredCompilation").getValue());
    return tiered && !level.equals("4") ? "remove -XX:TieredStopAtLevel=" + level : null;
  }

  private static void warn(String message) {
    System.getLogger("dev.millrace").log(System.Logger.Level.WARNING, message);
  }
}
