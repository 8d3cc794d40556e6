package dev.millrace.accelerator.plugin;

import java.util.Locale;

/** The functions in {@code SP_StreamExecutor}, in its order. */
enum ExecutorEntry {
  ALLOCATE,
  DEALLOCATE,
  HOST_MEMORY_ALLOCATE,
  HOST_MEMORY_DEALLOCATE,
  UNIFIED_MEMORY_ALLOCATE,
  UNIFIED_MEMORY_DEALLOCATE,
  GET_ALLOCATOR_STATS,
  DEVICE_MEMORY_USAGE,
  CREATE_STREAM,
  DESTROY_STREAM,
  CREATE_STREAM_DEPENDENCY,
  GET_STREAM_STATUS,
  CREATE_EVENT,
  DESTROY_EVENT,
  GET_EVENT_STATUS,
  RECORD_EVENT,
  WAIT_FOR_EVENT,
  CREATE_TIMER,
  DESTROY_TIMER,
  START_TIMER,
  STOP_TIMER,
  MEMCPY_DTOH,
  MEMCPY_HTOD,
  MEMCPY_DTOD,
  SYNC_MEMCPY_DTOH,
  SYNC_MEMCPY_HTOD,
  SYNC_MEMCPY_DTOD,
  BLOCK_HOST_FOR_EVENT,
  BLOCK_HOST_UNTIL_DONE,
  SYNCHRONIZE_ALL_ACTIVITY,
  MEM_ZERO,
  MEMSET,
  MEMSET32,
  HOST_CALLBACK;

  static final int TABLE_SIZE = 288;

  private final String field = name().toLowerCase(Locale.ROOT);

  String field() {
    return field;
  }

  @SuppressWarnings("EnumOrdinal") // The order is the layout.
  int offset() {
    return 16 + ordinal() * Long.BYTES;
  }

  boolean isRequired(boolean unifiedMemory) {
    return switch (this) {
      case UNIFIED_MEMORY_ALLOCATE, UNIFIED_MEMORY_DEALLOCATE -> unifiedMemory;
      case CREATE_TIMER, DESTROY_TIMER, START_TIMER, STOP_TIMER -> false;
      case MEMCPY_DTOD, SYNC_MEMCPY_DTOD, BLOCK_HOST_UNTIL_DONE -> false;
      default -> true;
    };
  }
}
