package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Driver.Entry.GET_DEVICE_IDS;
import static dev.millrace.accelerator.opencl.Driver.Entry.GET_DEVICE_INFO;
import static dev.millrace.accelerator.opencl.Driver.Entry.GET_PLATFORM_IDS;
import static dev.millrace.accelerator.opencl.Driver.Entry.GET_PLATFORM_INFO;

import dev.millrace.types.StatusCode;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * One device, as its driver describes it.
 *
 * @param groupSize the most items in a work-group of one dimension
 * @param localBytes the local memory of a work-group
 * @param roundsExactly whether division and square roots can be rounded as IEEE 754 says
 */
record Hardware(
    Driver driver,
    MemorySegment id,
    String description,
    boolean isGpu,
    long memoryBytes,
    long largestBuffer,
    int computeUnits,
    long groupSize,
    long localBytes,
    boolean roundsExactly,
    boolean hasDoubles) {
  private static final long ALL_TYPES = 0xFFFFFFFFL;
  private static final long TYPE_GPU = 1 << 2;
  private static final long CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7;
  private static final int PLATFORM_NAME = 0x0902;
  private static final int TYPE = 0x1000;
  private static final int MAX_COMPUTE_UNITS = 0x1002;
  private static final int MAX_WORK_GROUP_SIZE = 0x1004;
  private static final int MAX_WORK_ITEM_SIZES = 0x1005;
  private static final int MAX_MEM_ALLOC_SIZE = 0x1010;
  private static final int SINGLE_FP_CONFIG = 0x101B;
  private static final int GLOBAL_MEM_SIZE = 0x101F;
  private static final int LOCAL_MEM_SIZE = 0x1023;
  private static final int ENDIAN_LITTLE = 0x1026;
  private static final int AVAILABLE = 0x1027;
  private static final int COMPILER_AVAILABLE = 0x1028;
  private static final int NAME = 0x102B;
  private static final int VERSION = 0x102F;
  private static final int DOUBLE_FP_CONFIG = 0x1032;

  /** Returns the devices that can run the kernels, of which there must be one. GPUs come first. */
  static List<Hardware> all(Driver driver) {
    return SignalHandlers.keptDuring(() -> find(driver));
  }

  private static List<Hardware> find(Driver driver) {
    List<Hardware> found = new ArrayList<>();
    for (MemorySegment platform : driver.list(GET_PLATFORM_IDS)) {
      for (MemorySegment id : driver.list(GET_DEVICE_IDS, platform, ALL_TYPES)) {
        if (isUsable(driver, id)) {
          found.add(describe(driver, id, driver.text(GET_PLATFORM_INFO, platform, PLATFORM_NAME)));
        }
      }
    }
    if (found.isEmpty()) {
      throw StatusCode.NOT_FOUND.error(
          "The OpenCL loader finds no driver with a device for OpenCL 1.2 or later. Install your"
              + " GPU's OpenCL driver or, to try OpenCL on the CPU, pocl-opencl-icd.");
    }
    found.sort(Comparator.comparing(device -> !device.isGpu));
    return found;
  }

  private static boolean isUsable(Driver driver, MemorySegment id) {
    return driver.number(GET_DEVICE_INFO, id, AVAILABLE) != 0
        && driver.number(GET_DEVICE_INFO, id, COMPILER_AVAILABLE) != 0
        && driver.number(GET_DEVICE_INFO, id, ENDIAN_LITTLE) != 0
        && !driver.text(GET_DEVICE_INFO, id, VERSION).matches("OpenCL 1\\.[01]\\b.*");
  }

  private static Hardware describe(Driver driver, MemorySegment id, String platform) {
    return new Hardware(
        driver,
        id,
        driver.text(GET_DEVICE_INFO, id, NAME) + " (" + platform + ")",
        (driver.number(GET_DEVICE_INFO, id, TYPE) & TYPE_GPU) != 0,
        driver.number(GET_DEVICE_INFO, id, GLOBAL_MEM_SIZE),
        driver.number(GET_DEVICE_INFO, id, MAX_MEM_ALLOC_SIZE),
        (int) driver.number(GET_DEVICE_INFO, id, MAX_COMPUTE_UNITS),
        Math.min(
            driver.number(GET_DEVICE_INFO, id, MAX_WORK_GROUP_SIZE),
            driver.number(GET_DEVICE_INFO, id, MAX_WORK_ITEM_SIZES)),
        driver.number(GET_DEVICE_INFO, id, LOCAL_MEM_SIZE),
        (driver.number(GET_DEVICE_INFO, id, SINGLE_FP_CONFIG) & CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        driver.number(GET_DEVICE_INFO, id, DOUBLE_FP_CONFIG) != 0);
  }
}
