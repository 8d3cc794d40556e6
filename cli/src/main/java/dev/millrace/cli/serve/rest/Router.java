package dev.millrace.cli.serve.rest;

import dev.millrace.cli.serve.service.RequestBudget.Lease;
import dev.millrace.cli.serve.service.Services;
import java.util.List;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** Sends each request to the API, the metrics or a health route. */
final class Router extends Handler.Abstract.NonBlocking {
  private static final String READY = "/readyz";
  private static final String LIVE = "/livez";
  private static final List<HttpField> CORS =
      List.of(
          new HttpField(HttpHeader.ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
          new HttpField(HttpHeader.ACCESS_CONTROL_ALLOW_METHODS, "POST, GET"),
          new HttpField(HttpHeader.ACCESS_CONTROL_ALLOW_HEADERS, "Content-Type"));

  private final Services services;
  private final RestSettings settings;
  private final Connections connections;
  private final Calls calls;

  Router(Services services, RestSettings settings, Connections connections) {
    this.services = services;
    this.settings = settings;
    this.connections = connections;
    this.calls = new Calls(services, settings.timeout());
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    Connections.Watch watch = connections.of(request.getConnectionMetaData().getConnection());
    Lease lease = services.budget().open();
    var reply = new Reply(request, response, callback, lease, watch);
    var exchange = new Exchange(services, settings, calls, request, reply, lease);
    watch.begin(exchange);
    // A connection is not idle while its call runs.
    request.addIdleTimeoutListener(_ -> false);

    String path = request.getHttpURI().getPath();
    path = path == null ? "" : path;
    if (path.equals(settings.metricsPath())) {
      exchange.scrape();
    } else if (Route.isApi(path)) {
      if (settings.allowsOrigins()) {
        CORS.forEach(response.getHeaders()::put);
      }
      if (settings.allowsOrigins() && request.getMethod().equals("OPTIONS")) {
        preflight(request, reply);
      } else {
        exchange.start(path);
      }
    } else if (path.equals(LIVE)) {
      reply.send(HttpStatus.OK_200, Answers.status("live"));
    } else if (path.equals(READY)) {
      ready(reply);
    } else {
      reply.send(
          HttpStatus.NOT_FOUND_404,
          Answers.error("Nothing is at this path. The models are under /v1/models/NAME."));
    }
    return true;
  }

  private void ready(Reply reply) {
    if (services.catalog().isReady()) {
      reply.send(HttpStatus.OK_200, Answers.status("ready"));
    } else {
      reply.send(
          HttpStatus.SERVICE_UNAVAILABLE_503,
          Answers.error("A model has no version that takes calls, or the server is stopping."));
    }
  }

  private static void preflight(Request request, Reply reply) {
    if (request.getHeaders().contains(HttpHeader.ORIGIN)) {
      reply.send(HttpStatus.OK_200, Reply.JSON, 0, _ -> {});
    } else {
      reply.send(
          HttpStatus.BAD_REQUEST_400, Answers.error("Origin header is missing in CORS preflight."));
    }
  }
}
