package dev.millrace.kernel.transfer;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.Collectives;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One member's part in one run of a collective op. Members are known by their ranks. */
final class Round {
  private final Collectives collectives;
  private final Collectives.Member member;
  private final int instance;
  private final DType dtype;
  private final String prefix;
  private final Cancellation scope = new Cancellation();
  private final List<CompletableFuture<?>> offers = new ArrayList<>();
  private List<String> devices = List.of();
  private volatile String awaited = "the other members to join";

  Round(
      Collectives collectives,
      Collectives.Member member,
      int instance,
      DType dtype,
      String iteration) {
    this.collectives = collectives;
    this.member = member;
    this.instance = instance;
    this.dtype = dtype;
    this.prefix = member.group() + ":" + instance + ":" + iteration + ":";
  }

  /**
   * Runs an algorithm, and waits until all that it offered has been fetched. A failure goes on to
   * the members that are waiting for this one.
   *
   * @param timeout in seconds; zero for none
   */
  void run(Cancellation outer, float timeout, Runnable algorithm) {
    var alarm = new CompletableFuture<Boolean>();
    if (timeout > 0) {
      Waiting.onFailure(
          alarm.orTimeout((long) (timeout * 1e9), TimeUnit.NANOSECONDS), _ -> expire(timeout));
    }
    try (var _ = outer.onCancel(() -> scope.cancel(outer.reason().orElseThrow()))) {
      outer.throwIfCancelled();
      algorithm.run();
      awaited = "other members to fetch its chunks";
      offers.forEach(offer -> Waiting.await(offer, scope));
    } catch (MillraceException e) {
      collectives.abort(prefix, e);
      throw e;
    } finally {
      alarm.complete(false);
    }
  }

  private void expire(float timeout) {
    scope.cancel(
        StatusCode.DEADLINE_EXCEEDED.error(
            "Collective %d of group %d timed out after %s seconds, while %s waited for %s.",
            instance, member.group(), timeout, member.device(), awaited));
  }

  /** Meets the other members, and returns the rank of a broadcast's source. */
  @CanIgnoreReturnValue
  int begin(Collectives.Kind kind, Shape shape, boolean isSource) {
    devices = Waiting.await(collectives.join(member), scope);
    if (devices.size() != member.size() || rank() < 0) {
      throw StatusCode.INTERNAL.error(
          "%s joined group %d of %d devices, but was told that they are %s.",
          member.device(), member.group(), member.size(), devices);
    }
    awaited = "the leader, or the source of a broadcast";
    return Waiting.await(
        collectives.agree(new Collectives.Instance(member, instance, kind, dtype, shape, isSource)),
        scope);
  }

  int size() {
    return member.size();
  }

  int rank() {
    return devices.indexOf(member.device());
  }

  List<String> devices() {
    return devices;
  }

  void offer(String key, HostTensor chunk) {
    offers.add(collectives.offer(prefix + key, chunk));
  }

  HostTensor fetch(String key, int from, int count) {
    String device = devices.get(from);
    awaited = device;
    HostTensor chunk =
        Waiting.await(
            collectives.fetch(prefix + key, device, member.device(), dtype, count), scope);
    require(
        chunk.dtype() == dtype && chunk.size() == count,
        "Expected %d values of type %s from %s, but got %s.",
        count,
        dtype,
        device,
        chunk);
    return chunk;
  }
}
