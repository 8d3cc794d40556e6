package dev.millrace.cluster.client;

import dev.millrace.cluster.worker.Stored;
import dev.millrace.format.ShapeProtos;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.cluster.Operation;
import dev.millrace.proto.cluster.QueueResponse;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;

/** One op on one worker's device, whose inputs are first brought there. */
record RemoteOp(
    Connection connection, String name, Attributes attrs, List<DType> outputTypes, String device) {
  List<Value> run(List<Value> inputs, Cancellation cancellation) {
    Member worker = Membership.find(connection.membership().members(), device);
    Operation.Builder operation = connection.transfers().operation(name, attrs, device);
    for (Value input : inputs) {
      Stored there = connection.transfers().bring(input, worker, device, cancellation);
      if (there instanceof Stored.Local(HostTensor small, _)) {
        operation
            .addOpInputsBuilder()
            .setTensor(connection.membership().own().tensors().encode(small));
      } else if (there instanceof Stored.Remote handle) {
        operation.addOpInputsBuilder().setRemoteHandle(handle.toProto());
      }
    }
    QueueResponse response = answer(worker, operation.build(), cancellation);
    List<Value> outputs = new ArrayList<>();
    for (int i = 0; i < outputTypes.size(); i++) {
      var stored =
          new Stored.Remote(
              new Stored.Id(operation.getId(), i),
              device,
              outputTypes.get(i),
              ShapeProtos.decode(response.getShape(i)));
      outputs.add(Value.Remote.of(worker, stored, connection.memory()));
    }
    return outputs;
  }

  private QueueResponse answer(Member worker, Operation operation, Cancellation cancellation) {
    try {
      QueueResponse response = worker.run(operation, cancellation);
      if (response.getShapeCount() != outputTypes.size()) {
        throw StatusCode.INTERNAL.error(
            "%s gave %d outputs on %s, not %d.",
            name, response.getShapeCount(), device, outputTypes.size());
      }
      return response;
    } catch (MillraceException e) {
      // The op may have ended just before the worker heard that nobody waits for it.
      for (int i = 0; e.code() == StatusCode.CANCELLED && i < outputTypes.size(); i++) {
        worker.releaseIfPresent(new Stored.Id(operation.getId(), i));
      }
      throw e;
    }
  }
}
