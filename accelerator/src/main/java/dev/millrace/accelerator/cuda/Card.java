package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One GPU, as the driver describes it.
 *
 * @param architecture the compute capability, such as 90 for 9.0
 */
record Card(
    Driver driver, int id, String name, long memoryBytes, int multiprocessors, int architecture) {
  private static final Function COUNT = new Function("cuDeviceGetCount", "i p");
  private static final Function GET = new Function("cuDeviceGet", "i pi");
  private static final Function NAME = new Function("cuDeviceGetName", "i pii");
  private static final Function MEMORY = new Function("cuDeviceTotalMem_v2", "i pi");
  private static final Function ATTRIBUTE = new Function("cuDeviceGetAttribute", "i pii");

  private static final int MULTIPROCESSORS = 16;
  private static final int CAPABILITY_MAJOR = 75;
  private static final int CAPABILITY_MINOR = 76;
  private static final int NAME_BYTES = 256;

  static List<Card> all(Driver driver) {
    return IntStream.range(0, (int) driver.result(COUNT))
        .mapToObj(ordinal -> describe(driver, (int) driver.result(GET, ordinal)))
        .toList();
  }

  private static Card describe(Driver driver, int id) {
    MemorySegment name = Arena.ofAuto().allocate(NAME_BYTES);
    driver.call(NAME, name, NAME_BYTES, id);
    long major = driver.result(ATTRIBUTE, CAPABILITY_MAJOR, id);
    return new Card(
        driver,
        id,
        name.getString(0),
        driver.result(MEMORY, id),
        (int) driver.result(ATTRIBUTE, MULTIPROCESSORS, id),
        (int) (10 * major + driver.result(ATTRIBUTE, CAPABILITY_MINOR, id)));
  }
}
