package dev.millrace.accelerator.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.accelerator.ffi.NativeLibrary;
import dev.millrace.accelerator.ffi.NativeLibrary.Function;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** cuDNN's backend API, in which everything is a descriptor with numbered attributes. */
final class Cudnn {
  // The types of attributes.
  static final int DATA_TYPE = 1;
  static final int POINTER = 6;
  static final int CONVOLUTION_MODE = 7;
  static final int HEURISTIC_MODE = 8;
  static final int NUMERICAL_NOTE = 11;
  static final int BEHAVIOR_NOTE = 19;
  private static final int HANDLE = 0;
  private static final int INT64 = 3;
  private static final int FLOAT = 4;
  private static final int DESCRIPTOR = 15;

  private static final Function CREATE = new Function("cudnnCreate", "i p");
  private static final Function DESTROY = new Function("cudnnDestroy", "i p");
  private static final Function SET_STREAM = new Function("cudnnSetStream", "i pp");
  private static final Function ERROR_TEXT = new Function("cudnnGetErrorString", "p i");
  private static final Function NEW = new Function("cudnnBackendCreateDescriptor", "i ip");
  private static final Function DELETE = new Function("cudnnBackendDestroyDescriptor", "i p");
  private static final Function SET = new Function("cudnnBackendSetAttribute", "i piilp");
  private static final Function GET = new Function("cudnnBackendGetAttribute", "i piilpp");
  private static final Function FINALIZE = new Function("cudnnBackendFinalize", "i p");
  private static final Function EXECUTE = new Function("cudnnBackendExecute", "i ppp");

  /** Statuses are grouped by their thousands. */
  private static final int NOT_SUPPORTED = 3;

  private static final int DEVICE_ALLOCATION_FAILED = 4004;
  private static final int MOST_NOTES = 32;

  private final NativeLibrary library;
  private final Driver driver;
  private final MemorySegment handle;

  Cudnn(NativeLibrary library, Queue queue) {
    this.library = library;
    this.driver = queue.driver;
    MemorySegment created = Arena.ofAuto().allocate(ADDRESS);
    call(CREATE, created);
    handle = created.get(ADDRESS, 0);
    call(SET_STREAM, handle, queue.handle);
  }

  /** Returns an empty descriptor, which is destroyed with the arena. */
  Descriptor descriptor(int kind, Arena arena) {
    MemorySegment created = arena.allocate(ADDRESS);
    call(NEW, kind, created);
    NativeLibrary owner = library;
    return new Descriptor(
        created.get(ADDRESS, 0).reinterpret(arena, ended -> owner.call(DELETE, ended)), arena);
  }

  void execute(Descriptor plan, Descriptor tensors) {
    call(EXECUTE, handle, plan.pointer, tensors.pointer);
  }

  void close() {
    call(DESTROY, handle);
  }

  private int status(Function function, Object... arguments) {
    driver.enter();
    return (Integer) library.call(function, arguments);
  }

  private void call(Function function, Object... arguments) {
    check(function, status(function, arguments));
  }

  private void check(Function function, int status) {
    if (status != 0) {
      StatusCode code =
          status == DEVICE_ALLOCATION_FAILED ? StatusCode.RESOURCE_EXHAUSTED : StatusCode.INTERNAL;
      throw code.error(
          "cuDNN failed: %s gave %s.",
          function.symbol(),
          NativeLibrary.string((MemorySegment) library.call(ERROR_TEXT, status)));
    }
  }

  /** One {@code cudnnBackendDescriptor_t}. Its attributes are set, and then it is finished. */
  final class Descriptor {
    private final MemorySegment pointer;
    private final Arena arena;

    private Descriptor(MemorySegment pointer, Arena arena) {
      this.pointer = pointer;
      this.arena = arena;
    }

    private Descriptor set(int attribute, int type, long count, MemorySegment values) {
      call(SET, pointer, attribute, type, count, values);
      return this;
    }

    Descriptor longs(int attribute, long... values) {
      return set(attribute, INT64, values.length, arena.allocateFrom(JAVA_LONG, values));
    }

    Descriptor addresses(int attribute, long... values) {
      return set(attribute, POINTER, values.length, arena.allocateFrom(JAVA_LONG, values));
    }

    Descriptor real(int attribute, float value) {
      return set(attribute, FLOAT, 1, arena.allocateFrom(JAVA_FLOAT, value));
    }

    /** Sets an attribute whose type is an enum. */
    Descriptor choice(int attribute, int type, int value) {
      return set(attribute, type, 1, arena.allocateFrom(JAVA_INT, value));
    }

    Descriptor handle(int attribute) {
      return set(attribute, HANDLE, 1, arena.allocateFrom(ADDRESS, handle));
    }

    Descriptor part(int attribute, Descriptor part) {
      return set(attribute, DESCRIPTOR, 1, arena.allocateFrom(ADDRESS, part.pointer));
    }

    @CanIgnoreReturnValue
    Descriptor finish() {
      call(FINALIZE, pointer);
      return this;
    }

    /** Like {@link #finish}, but tells whether cuDNN supports what is described. */
    boolean finishIfSupported() {
      int status = status(FINALIZE, pointer);
      if (status / 1000 != NOT_SUPPORTED) {
        check(FINALIZE, status);
      }
      return status == 0;
    }

    /** Fills {@code values}, and returns how many the attribute has. */
    private int get(int attribute, int type, int room, MemorySegment values) {
      MemorySegment count = arena.allocate(JAVA_LONG);
      call(GET, pointer, attribute, type, (long) room, count, values);
      return (int) count.get(JAVA_LONG, 0);
    }

    long getLong(int attribute) {
      MemorySegment value = arena.allocate(JAVA_LONG);
      var _ = get(attribute, INT64, 1, value);
      return value.get(JAVA_LONG, 0);
    }

    List<Integer> getNotes(int attribute, int type) {
      MemorySegment values = arena.allocate(JAVA_INT, MOST_NOTES);
      int count = get(attribute, type, MOST_NOTES, values);
      return Arrays.stream(values.toArray(JAVA_INT)).limit(count).boxed().toList();
    }

    int countParts(int attribute) {
      return get(attribute, DESCRIPTOR, 0, MemorySegment.NULL);
    }

    /**
     * Returns at most {@code limit} descriptors of a kind that an attribute lists, which may
     * outlive this.
     */
    List<Descriptor> getParts(int attribute, int kind, int limit) {
      List<Descriptor> parts =
          Stream.generate(() -> descriptor(kind, Arena.ofAuto())).limit(limit).toList();
      long[] pointers = parts.stream().mapToLong(part -> part.pointer.address()).toArray();
      int count = get(attribute, DESCRIPTOR, limit, arena.allocateFrom(JAVA_LONG, pointers));
      return parts.subList(0, Math.min(count, limit));
    }
  }
}
