package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static java.util.Objects.requireNonNull;

import dev.millrace.cli.serve.rest.Answers.Answer;
import dev.millrace.cli.serve.service.Catalog;
import dev.millrace.cli.serve.service.Method;
import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cli.serve.service.Services;
import dev.millrace.cli.serve.service.Target;
import dev.millrace.host.Waiting;
import dev.millrace.proto.ExampleInput;
import dev.millrace.proto.ModelSpec;
import dev.millrace.proto.serve.GetModelMetadataRequest;
import dev.millrace.serving.ServedModel;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Leads from a route and its body to the service that answers it. */
final class Calls {
  private final Services services;
  private final @Nullable Duration timeout;

  Calls(Services services, @Nullable Duration timeout) {
    this.services = services;
    this.timeout = timeout;
  }

  private static ModelSpec.Builder spec(Route route) {
    var spec = ModelSpec.newBuilder().setName(route.model());
    if (route.version() != null) {
      spec.setVersion(ModelSpec.Version.newBuilder().setValue(route.version()));
    } else if (route.label() != null) {
      spec.setVersionLabel(route.label());
    }
    return spec;
  }

  /** Answers a request for a model's status or metadata. */
  Answer describe(Route route) {
    if (route.action() == Route.Action.STATUS) {
      return Answers.versions(services.catalog().status(spec(route).build()));
    }
    var request =
        GetModelMetadataRequest.newBuilder()
            .setModelSpec(spec(route))
            .addMetadataField(Catalog.SIGNATURES);
    return Answers.metadata(services.catalog().metadata(request.build()));
  }

  /** Refuses a request before its body is read, if no signature that it could name has room. */
  void checkCapacity(Route route) {
    ServedModel version = services.catalog().find(spec(route).build());
    MillraceException refusal = null;
    for (String name : version.savedModel().signatureNames()) {
      try {
        version.withSignature(name).checkCapacity();
        return;
      } catch (MillraceException e) {
        refusal = e.code() == StatusCode.RESOURCE_EXHAUSTED ? e : refusal;
      }
    }
    if (refusal != null) {
      throw refusal;
    }
  }

  /** Decodes a request and starts its call. */
  CompletableFuture<Answer> start(Route route, Body body, Lease lease) {
    if (route.action() == Route.Action.PREDICT) {
      return predict(route, body);
    }
    ExamplesJson request = ExamplesJson.read(body);
    var input =
        ExampleInput.newBuilder()
            .setExampleListWithContext(
                ExampleInput.Examples.newBuilder()
                    .setContext(request.context())
                    .addAllExamples(request.examples()))
            .build();
    if (route.action() == Route.Action.CLASSIFY) {
      Target target = target(route, request.signature(), Method.CLASSIFY);
      return Waiting.map(
          services.inference().classify(target, input, lease),
          response -> Answers.classes(response.getResult()));
    }
    Target target = target(route, request.signature(), Method.REGRESS);
    return Waiting.map(
        services.inference().regress(target, input, lease),
        response -> Answers.regressions(response.getResult()));
  }

  private CompletableFuture<Answer> predict(Route route, Body body) {
    // The version whose dtypes the inputs were last read by is the one that is called.
    var target = new AtomicReference<Target>();
    PredictJson request =
        PredictJson.read(
            body,
            signature -> {
              Target found = predictTarget(route, signature);
              target.set(found);
              return found.model().function();
            });
    boolean isRows = request.isRows();
    return Waiting.map(
        services.inference().predict(requireNonNull(target.get()), request.tensors(), List.of()),
        outputs -> Answers.predictions(outputs, isRows));
  }

  private Target predictTarget(Route route, String signature) {
    try {
      return target(route, signature, Method.PREDICT);
    } catch (MillraceException e) {
      if (e.code() != StatusCode.FAILED_PRECONDITION) {
        throw e;
      }
      // TensorFlow Serving has another code and other words for this on its REST port.
      String name = signature.isEmpty() ? "serving_default" : signature;
      var names = services.catalog().find(spec(route).build()).savedModel().signatureNames();
      throw names.contains(name)
          ? e
          : invalid(
              "Serving signature name: \"%s\" not found in signature def. The model has %s.",
              name, names);
    }
  }

  private Target target(Route route, String signature, Method method) {
    return services
        .inference()
        .target(spec(route).setSignatureName(signature).build(), method, timeout);
  }
}
