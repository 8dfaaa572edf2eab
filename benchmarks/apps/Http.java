import com.sun.net.httpserver.*;
import java.io.IOException;
import java.net.*;
import java.net.http.*;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;

/** A key-value service on the JDK's HTTP server, driven over loopback by clients on virtual threads. */
public final class Http implements Callable<String> {
    static final int CLIENTS = 8, KEYS = 60;
    static final Map<String, byte[]> STORE = new ConcurrentHashMap<>();

    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
    private final String base;

    public Http() throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 64);
        server.createContext("/items/", Http::serve);
        server.setExecutor(threads);
        server.start();
        base = "http://127.0.0.1:" + server.getAddress().getPort() + "/items/";
    }

    @Override
    public String call() throws Exception {
        List<Future<Long>> clients = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            int id = i;
            clients.add(threads.submit(() -> drive(client, base, id)));
        }
        long hash = 0;
        for (Future<Long> done : clients) hash = hash * 1000003 + done.get();
        return "responses " + Long.toHexString(hash) + "\nitems left " + STORE.size();
    }

    static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            String key = exchange.getRequestURI().getPath();
            byte[] body = exchange.getRequestBody().readAllBytes();
            byte[] reply = switch (exchange.getRequestMethod()) {
                case "PUT" -> {
                    STORE.put(key, body);
                    yield ("stored " + body.length).getBytes(StandardCharsets.UTF_8);
                }
                case "DELETE" -> {
                    STORE.remove(key);
                    yield "deleted".getBytes(StandardCharsets.UTF_8);
                }
                default -> STORE.get(key);
            };
            if (reply == null) {
                exchange.sendResponseHeaders(404, -1);
                return;
            }
            exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
            exchange.sendResponseHeaders(200, reply.length > 4096 ? 0 : reply.length); // 0 means chunked
            exchange.getResponseBody().write(reply);
        }
    }

    static long drive(HttpClient client, String base, int id) throws Exception {
        Random random = new Random(id);
        long hash = 0;
        for (int key = 0; key < KEYS; key++) {
            URI uri = URI.create(base + id + "/" + key);
            String value = ("caf\u00e9 " + random.nextLong() + "\n").repeat(1 + random.nextInt(300));
            for (String method : List.of("PUT", "GET", "DELETE", "GET")) {
                HttpRequest request = HttpRequest.newBuilder(uri).timeout(Duration.ofMinutes(5))
                        .method(method, HttpRequest.BodyPublishers.ofString(method.equals("PUT") ? value : "")).build();
                HttpResponse<String> response = send(client, request);
                hash = (hash * 1000003 + response.statusCode()) * 1000003 + response.body().hashCode();
            }
        }
        return hash;
    }

    /** On any JVM, this JDK's client may mistake a reply on a reused connection for stray data (JDK-8357639). */
    static HttpResponse<String> send(HttpClient client, HttpRequest request) throws Exception {
        try {
            return client.send(request, HttpResponse.BodyHandlers.ofString());
        } catch (IOException lostReply) {
            return client.send(request, HttpResponse.BodyHandlers.ofString());
        }
    }
}
