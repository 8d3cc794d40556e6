package dev.millrace.accelerator.plugin;

import dev.millrace.spi.DeviceMemory;
import java.lang.foreign.Arena;

/** An {@code SP_DeviceMemoryBase}. It goes back to the plugin just as the plugin filled it. */
final class Block implements DeviceMemory {
  private static final int OPAQUE = 16;
  private static final int SIZE = 24;

  private final Struct struct = new Struct("SP_DeviceMemoryBase", 40, Arena.ofAuto());

  /** Describes device memory that the plugin came by on its own. */
  static Block over(long deviceAddress, long bytes) {
    var block = new Block();
    Native.putLong(block.address() + OPAQUE, deviceAddress);
    Native.putLong(block.address() + SIZE, bytes);
    return block;
  }

  /** Returns the address of the structure, which lasts as long as this object is reachable. */
  long address() {
    return struct.address();
  }

  /** Returns the plugin's name for the memory, which need not be a pointer. */
  long deviceAddress() {
    return struct.get(OPAQUE);
  }
}
