package dev.millrace.cpu.jit;

import java.util.Objects;
import java.util.Optional;
import jdk.incubator.vector.VectorShape;
import org.jspecify.annotations.Nullable;

/** Decides, once, whether kernels run on the Vector API or as plain Java. */
public final class VectorSupport {
  private static final String MODULE = "jdk.incubator.vector";

  // The widths for which there are loops.
  private static final int NARROWEST_BITS = 128;
  private static final int WIDEST_BITS = 512;

  private static final int BITS = width();
  private static final @Nullable String REMEDY = detect();

  private VectorSupport() {}

  /** Tells whether vector loops may be loaded and are worth using. */
  public static boolean enabled() {
    return REMEDY == null;
  }

  /** Tells whether vector loops are not enabled, but C2 is there to vectorize plain ones. */
  public static boolean reliesOnCompiler() {
    return !enabled() && missingCompiler() == null;
  }

  /** Says what would enable the vector loops, unless they are. */
  public static Optional<String> remedy() {
    return Optional.ofNullable(REMEDY);
  }

  /** Returns the width of the vectors that this JVM can use, or 0 if it lacks the Vector API. */
  public static int vectorBits() {
    return BITS;
  }

  /** Returns how many floats fit a vector, given that vector loops are {@link #enabled}. */
  public static int floatLanes() {
    return vectorBits() / Float.SIZE;
  }

  private static int width() {
    Optional<Module> vectors = ModuleLayer.boot().findModule(MODULE);
    if (vectors.isEmpty()) {
      return 0;
    }
    VectorSupport.class.getModule().addReads(vectors.get());
    return Math.min(VectorShape.preferredShape().vectorBitSize(), WIDEST_BITS);
  }

  private static @Nullable String detect() {
    String choice = Objects.requireNonNullElse(System.getenv("MILLRACE_KERNELS"), "");
    if (choice.equals("plain")) {
      return "unset MILLRACE_KERNELS";
    }
    if (!choice.isEmpty() && !choice.equals("auto")) {
      warn("Ignoring MILLRACE_KERNELS=" + choice + ": it must be 'plain' or 'auto'.");
    }
    String remedy = missing();
    if (remedy != null) {
      warnOfPlainKernels(remedy);
    }
    return remedy;
  }

  /** What C2 cannot turn into instructions runs hundreds of times slower than plain loops. */
  private static @Nullable String missing() {
    if (BITS == 0) {
      return "start the JVM with --add-modules " + MODULE;
    }
    String remedy = missingCompiler();
    return remedy == null && BITS < NARROWEST_BITS ? "use vectors of at least 128 bits" : remedy;
  }

  private static @Nullable String missingCompiler() {
    String mode = System.getProperty("java.vm.info", "");
    if (mode.contains("interpreted")) {
      return "remove -Xint";
    }
    if (!System.getProperty("java.vm.name", "").contains("Server VM")) {
      return "use HotSpot's server JVM";
    }
    if (mode.contains("emulated-client")) {
      return "remove the flag, such as -XX:TieredStopAtLevel, that turns off the optimizing compiler";
    }
    return Fma.IN_HARDWARE ? null : "use a processor with fused multiply-add";
  }

  static void warnOfPlainKernels(String remedy) {
    warn("Millrace is using its slower plain-Java kernels; for the fast ones, " + remedy + ".");
  }

  private static void warn(String message) {
    System.getLogger("dev.millrace").log(System.Logger.Level.WARNING, message);
  }
}
